"""Titles as catalogs write them ("Matrix, The (1999)") and as people do ("the matrix")."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

# The "(1999)" that ends a title.
_YEAR = re.compile(r"\s*\((\d{4})\)\s*$")
# A further name in brackets, as in "Seven (a.k.a. Se7en)".
_OTHER_NAME = re.compile(r"(?<=\S)\s+\((?:a\.k\.a\.\s*)?([^()]+)\)$")
# A name with its article moved to the end, or to just before a subtitle.
_TRAILING_ARTICLE = re.compile(
    r"^(?P<name>.+), (?P<article>the|an?|l[ae]s?|l'|los|el|il|der|die|das|une?)(?P<subtitle>:.*)?$",
    re.IGNORECASE,
)
_LEADING_ARTICLE = re.compile("^(the|an?) ", re.IGNORECASE)
# Unicode's combining accents of the Latin script end here.
_LAST_LATIN_ACCENT = "\u036f"


def split_title(title: str) -> tuple[list[str], str | None]:
    """Return a title's names, the main one first and articles in front, and its year.

    >>> split_title("Postman, The (Postino, Il) (1994)")
    (['The Postman', 'Il Postino'], '1994')
    """
    year = _YEAR.search(title)
    # A title that is nothing but "(1999)" keeps that as its name.
    main_name = title[: year.start()] if year and year.start() > 0 else title
    main_name = main_name.strip()
    other_names: list[str] = []
    while other := _OTHER_NAME.search(main_name):
        other_names.insert(0, other[1])
        main_name = main_name[: other.start()]
    names = [_article_first(name) for name in (main_name, *other_names)]
    return names, year[1] if year else None


def year_in_title(title: str) -> int | None:
    """Return the year that ends a title such as "Fargo (1996)", or None."""
    year = _YEAR.search(title)
    return int(year[1]) if year else None


def _article_first(name: str) -> str:
    parts = _TRAILING_ARTICLE.match(name)
    if not parts:
        return name
    space = "" if parts["article"].endswith("'") else " "
    return parts["article"] + space + parts["name"] + (parts["subtitle"] or "")


def _normalize(name: str) -> str:
    """Drop what people do not type alike: case, accents, spaces and punctuation."""
    decomposed = unicodedata.normalize("NFKD", name.casefold().replace("&", "and"))
    kept = [character for character in decomposed if character.isalnum() or _is_meaningful_sign(character)]
    return "".join(kept) or name


def _is_meaningful_sign(character: str) -> bool:
    """Tell whether a sign makes another word: as in "C++", or as a mark does outside the Latin script."""
    if character in "+#":
        return True
    return character > _LAST_LATIN_ACCENT and unicodedata.category(character).startswith("M")


def _is_part(part: str, whole: str) -> bool:
    """Tell whether `part` is what a colon or dash sets off in `whole`, or several of its words in a row."""
    sections = [_normalize(section) for section in re.split(":| - ", whole)]
    if _normalize(part) in sections:
        return True
    without_article = _LEADING_ARTICLE.sub("", _article_first(part.strip()))
    part_words = [_normalize(word) for word in without_article.split()]
    whole_words = [_normalize(word) for word in whole.split()]
    return len(part_words) > 1 and f" {' '.join(part_words)} " in f" {' '.join(whole_words)} "


class TitleIndex:
    """Finds the positions of a title, however it is spelled."""

    def __init__(self, titles: Iterable[object]) -> None:
        # Three ways to positions, from the strictest spelling to the loosest.
        self._by_full_title: dict[str, list[int]] = defaultdict(list)
        self._by_main_name: dict[str, list[int]] = defaultdict(list)
        self._by_other_name: dict[str, list[int]] = defaultdict(list)
        self._main_names_by_year: dict[str | None, list[tuple[int, str]]] = defaultdict(list)
        self._names_and_year: dict[int, tuple[set[str], str | None]] = {}
        for position, title in enumerate(titles):
            if title is not None:
                self._add(position, str(title))

    def _add(self, position: int, title: str) -> None:
        names, year = split_title(title)
        main_name, *other_names = map(_normalize, names)
        self._by_full_title[title.casefold()].append(position)
        self._by_main_name[main_name].append(position)
        for name in set(other_names):
            self._by_other_name[name].append(position)
        self._main_names_by_year[year].append((position, names[0]))
        self._names_and_year[position] = ({main_name, *other_names}, year)

    def matches(self, text: str) -> list[int]:
        """Return every position that `text` names, by the strictest spelling that names any."""
        if exact := self._by_full_title.get(text.casefold()):
            return exact
        names, year = split_title(text)
        names = [_normalize(name) for name in names]
        for positions_by_name in (self._by_main_name, self._by_other_name):
            candidates = positions_by_name.get(names[0], ())
            if agreeing := [position for position in candidates if self._agrees(position, names, year)]:
                return agreeing
        return []

    def _agrees(self, position: int, names: list[str], year: str | None) -> bool:
        """Tell whether a title has all these names, and no other year."""
        known_names, known_year = self._names_and_year[position]
        return known_names.issuperset(names) and (year is None or known_year in (None, year))

    def containing(self, name: str, year: str) -> list[int]:
        """Return the titles of that `year` of which `name` is a part, or which are a part of it."""
        return [
            position
            for position, known_name in self._main_names_by_year.get(year, ())
            if _is_part(name, known_name) or _is_part(known_name, name)
        ]

    def nearest(self, text: str, count: int) -> list[int]:
        """Return the positions of the titles that `text` most likely meant."""
        names, _ = split_title(text)
        name = _normalize(names[0])
        containing = sorted((known for known in self._by_main_name if name in known), key=len)
        similar = get_close_matches(name, self._by_main_name, count)
        positions = [
            position
            for known in dict.fromkeys(containing + similar)
            for position in self._by_main_name[known]
        ]
        return positions[:count]
