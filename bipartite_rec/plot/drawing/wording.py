"""What figures call things."""

import re
from collections import Counter
from collections.abc import Iterable
from numbers import Number
from typing import Any

from bipartite_rec.graph import Side
from bipartite_rec.graph.titles import split_title

Sides = tuple[str, str]
SIDES: Sides = ("users", "items")


def require_sides(sides: Any) -> None:
    if not (isinstance(sides, tuple | list) and len(sides) == 2 and all(isinstance(s, str) for s in sides)):
        raise ValueError(f"sides must be two plural nouns, such as ('plants', 'pollinators'), not {sides!r}.")


def noun_for(side: Side, sides: Sides) -> str:
    return {"user": sides[0], "item": sides[1]}.get(side.kind, "nodes")


def counted(count: int, plural: str) -> str:
    """Such as "1,574 items" or "1 item"."""
    if count != 1:
        return f"{count:,} {plural}"
    singular = plural if plural.endswith("species") else plural.replace("ities", "ity").removesuffix("s")
    return f"1 {singular}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def one_line(text: object) -> str:
    return re.sub(r"[\x00-\x20\s]+", " ", str(text)).strip()


def title_of(side: Side, position: int) -> str | None:
    title = None if side.titles is None else side.titles[position]
    return None if title is None or title != title else one_line(title) or None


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
