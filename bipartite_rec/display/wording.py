"""What figures call things."""

import re
from collections import Counter
from collections.abc import Iterable
from numbers import Number
from typing import Any, NamedTuple

from bipartite_rec.communities import Communities
from bipartite_rec.errors import Argument, UsageError
from bipartite_rec.graph import Side
from bipartite_rec.graph.side import is_missing
from bipartite_rec.graph.titles import split_title

Sides = tuple[str, str]
SIDES: Sides = ("users", "items")
_FEW_CODES = 60  # so few, such as E1 to E14, are known by heart
_CODE = re.compile(r"[\w:.-]{0,8}?\d[\da-zA-Z-]*")  # 17, u17, item_17, B00004TZY8, a UUID


Wording = str | bool | None


class Header(NamedTuple):
    """The caller's title and caption: None for the figure's own, and "" for none."""

    title: str | None
    caption: str | None


def require_header(title: Wording, caption: Wording) -> Header:
    texts = []
    for name, given in (("title", title), ("caption", caption)):
        if not isinstance(given, str | bool | None):
            raise UsageError(Argument(name, bare=True), f" must be text or False, not {given!r}.")
        texts.append(None if given in (None, True) else one_line(given or ""))
    return Header(*texts)


def require_sides(sides: Any) -> None:
    if not (isinstance(sides, tuple | list) and len(sides) == 2 and all(isinstance(s, str) for s in sides)):
        raise UsageError(
            Argument("sides", bare=True),
            f" must be two plural nouns, such as ('plants', 'pollinators'), not {sides!r}.",
        )


def noun_for(side: Side, sides: Sides) -> str:
    return {"user": sides[0], "item": sides[1]}.get(side.kind, "nodes")


def counted(count: int, plural: str) -> str:
    """Such as "1,574 items" or "1 item"."""
    if count != 1:
        return f"{count:,} {plural}"
    singular = (
        plural if plural.endswith("species") else re.sub(r"(?<=it|or)ies$", "y", plural).removesuffix("s")
    )
    return f"1 {singular}"


def amount(value: float) -> str:
    """A number for a key: three digits, or all of a whole part under a million."""
    return (
        f"{value:,.0f}"
        if 100 <= abs(value) < 1e6
        else f"{value:.3g}".replace("e+0", "e").replace("e-0", "e-")
    )


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def one_line(text: object) -> str:
    return re.sub(r"[\x00-\x20\s]+", " ", str(text)).strip()


def title_of(side: Side, position: int) -> str | None:
    title = None if side.titles is None else side.titles[position]
    return None if is_missing(title) else one_line(title) or None


def has_names(side: Side) -> bool:
    """Whether the nodes' names tell a reader anything, as titles and species do and codes do not."""
    if side.titles is not None or (len(side) <= _FEW_CODES and side.ids.dtype.kind not in "iu"):
        return True
    sample = side.ids[:: len(side) // 200 + 1].tolist()
    return 2 * sum(bool(_CODE.fullmatch(str(own))) for own in sample) < len(sample)


def full_name(side: Side, position: int) -> str:
    """A node's title, else its id; a bare number says which side it is on."""
    own = side.ids[position]
    return title_of(side, position) or one_line(f"{side.kind} {own}" if isinstance(own, Number) else own)


def names_of(side: Side, positions: Iterable[int]) -> list[str]:
    """Names for labels. A catalogue title loses its year and other names, unless it needs them here."""
    pairs = [(full := full_name(side, p), _plain(full) if title_of(side, p) else full) for p in positions]
    uses = Counter(plain for _, plain in set(pairs))
    return [plain if uses[plain] == 1 else _plain(full, dated=True) for full, plain in pairs]


def _plain(title: str, dated: bool = False) -> str:
    names, year = split_title(title)
    # Without a year it is no catalogue title, and its brackets may matter.
    return title if year is None else names[0] + (f" ({year})" if dated else "")


def community_names(communities: Communities, numbers: Iterable[int]) -> dict[int, list[str]]:
    """What to call each community: its given name, the items that most set it apart, or its number."""
    side, given = communities.sides[-1], communities.names
    names: dict[int, list[str]] = {number: [] for number in numbers}
    if has_names(side) and names.keys() - given.keys():
        best = communities.characteristic_items(4)
        best = best[best["community"].isin(names)]
        position = side.position_by_name
        for number, name in zip(
            best["community"], names_of(side, map(position.__getitem__, best["node"])), strict=True
        ):
            names[number].append(name)
    return {
        number: [one_line(given[number])] if number in given else own or [f"Community {number}"]
        for number, own in names.items()
    }
