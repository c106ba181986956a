"""Titles as catalogues write them ("Matrix, The (1999)") and as people do ("the matrix")."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches

_YEAR = re.compile(r"\s*\((\d{4})\)\s*$")
_OTHER_NAME = re.compile(r"(?<=\S)\s+\((?:a\.k\.a\.\s*)?([^()]+)\)$")
_ARTICLE = re.compile(r"^(.+), (the|an?|l[ae]s?|l'|los|el|il|der|die|das|une?)(:.*)?$", re.IGNORECASE)


def split_title(title: str) -> tuple[list[str], str | None]:
    """Return a title's names, the main one first and articles in front, and its year.

    >>> split_title("Postman, The (Postino, Il) (1994)")
    (['The Postman', 'Il Postino'], '1994')
    """
    year = _YEAR.search(title)
    main = (title[: year.start()] if year and year.start() else title).strip()
    others: list[str] = []
    while other := _OTHER_NAME.search(main):
        others.insert(0, other[1])
        main = main[: other.start()]
    return [_article_first(name) for name in (main, *others)], year[1] if year else None


def year_in_title(title: str) -> int | None:
    """Return the year that ends a title such as "Fargo (1996)", or None."""
    found = _YEAR.search(title)
    return int(found[1]) if found else None


def _article_first(name: str) -> str:
    if not (parts := _ARTICLE.match(name)):
        return name
    gap = "" if parts[2].endswith("'") else " "
    return f"{parts[2]}{gap}{parts[1]}{parts[3] or ''}"


def _fold(name: str) -> str:
    """Drop what people do not type alike: case, accents, spaces and punctuation."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("&", "and"))
    # Only Latin accents go: in other scripts a mark makes another word.
    kept = (
        c for c in letters if c.isalnum() or c in "+#" or (c > "\u036f" and unicodedata.category(c)[0] == "M")
    )
    return "".join(kept) or name


def _is_part(part: str, whole: str) -> bool:
    """Whether `part` is what a colon or dash sets off in `whole`, or two or more of its words in a row."""
    words = [_fold(word) for word in re.sub("(?i)^(the|an?) ", "", _article_first(part.strip())).split()]
    if _fold(part) in map(_fold, re.split(":| - ", whole)):
        return True
    return len(words) > 1 and f" {' '.join(words)} " in f" {' '.join(map(_fold, whole.split()))} "


class TitleIndex:
    """Finds the positions of a title, however it is spelled."""

    def __init__(self, titles: Iterable[object]) -> None:
        self._exact: dict[str, list[int]] = defaultdict(list)
        self._main: dict[str, list[int]] = defaultdict(list)
        self._other: dict[str, list[int]] = defaultdict(list)
        self._names: dict[str | None, list[tuple[int, str]]] = defaultdict(list)  # by year
        self._parts: dict[int, tuple[set[str], str | None]] = {}
        for position, title in enumerate(titles):
            if title is None:
                continue
            names, year = split_title(str(title))
            main, *others = map(_fold, names)
            self._parts[position] = {main, *others}, year
            self._names[year].append((position, names[0]))
            self._exact[str(title).casefold()].append(position)
            self._main[main].append(position)
            for other in set(others):
                self._other[other].append(position)

    def matches(self, text: str) -> list[int]:
        """Every position that `text` names, by the strictest spelling that names any."""
        if exact := self._exact.get(text.casefold()):
            return exact
        names, year = split_title(text)
        folded = [_fold(name) for name in names]
        for table in (self._main, self._other):
            found = [p for p in table.get(folded[0], ()) if self._agrees(p, folded, year)]
            if found:
                return found
        return []

    def containing(self, name: str, year: str) -> list[int]:
        """The titles of that `year` of which `name` is a part, or which are a part of it."""
        return [p for p, own in self._names.get(year, ()) if _is_part(name, own) or _is_part(own, name)]

    def _agrees(self, position: int, names: list[str], year: str | None) -> bool:
        own_names, own_year = self._parts[position]
        return own_names.issuperset(names) and (year is None or own_year in (None, year))

    def nearest(self, text: str, count: int) -> list[int]:
        """The positions of the titles that `text` most likely meant."""
        name = _fold(split_title(text)[0][0])
        containing = sorted((known for known in self._main if name in known), key=len)
        alike = get_close_matches(name, self._main, count)
        return [p for known in dict.fromkeys(containing + alike) for p in self._main[known]][:count]
