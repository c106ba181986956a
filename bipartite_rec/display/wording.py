"""The words for nodes, communities and numbers, which figures, the explorer and the report share.

The checks of the arguments that change those words, ``title=``, ``caption=`` and ``sides=``, are here too.
"""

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

# What to call the users and the items, in the plural.
Sides = tuple[str, str]
SIDES: Sides = ("users", "items")
# What ``title=`` and ``caption=`` take: a text, False for none, or None or True for the figure's own.
Wording = str | bool | None
# This stands between a community's names, and between the facts in one line.
NAME_SEPARATOR = " · "

# This matches a code such as 17, u17, item_17, B00004TZY8 or a UUID.
_CODE = re.compile(r"[\w:.-]{0,8}?\d[\da-zA-Z-]*")
# Up to so many codes, such as E1 to E14, are known by heart, and so serve as names.
_MAX_MEMORABLE_CODES = 60
_MAX_IDS_SAMPLED = 200
_MAX_NAMES_PER_COMMUNITY = 4


class Header(NamedTuple):
    """The caller's title and caption. None stands for the figure's own, and "" for none."""

    title: str | None
    caption: str | None


def require_header(title: Wording, caption: Wording) -> Header:
    """Check the caller's ``title=`` and ``caption=``, and return them as a `Header`."""
    return Header(_require_header_text("title", title), _require_header_text("caption", caption))


def _require_header_text(argument: str, given: Wording) -> str | None:
    if given is None or given is True:
        return None
    if given is False:
        return ""
    if not isinstance(given, str):
        raise UsageError(Argument(argument, bare=True), f" must be text or False, not {given!r}.")
    return one_line(given)


def require_sides(sides: Any) -> None:
    """Refuse a ``sides=`` that is not a pair of texts."""
    is_pair = isinstance(sides, tuple | list) and len(sides) == 2
    if not (is_pair and all(isinstance(noun, str) for noun in sides)):
        raise UsageError(
            Argument("sides", bare=True),
            f" must be two plural nouns, such as ('plants', 'pollinators'), not {sides!r}.",
        )


def noun_for(side: Side, sides: Sides) -> str:
    """Return what to call the nodes of `side`, in the plural."""
    return {"user": sides[0], "item": sides[1]}.get(side.kind, "nodes")


def amount(value: float) -> str:
    """Return a number for a key: three digits, or all of a whole part under a million.

    >>> amount(0.12345), amount(12345.6), amount(12345678)
    ('0.123', '12,346', '1.23e7')
    """
    if 100 <= abs(value) < 1e6:
        return f"{value:,.0f}"
    return f"{value:.3g}".replace("e+0", "e").replace("e-0", "e-")


def capital(text: str) -> str:
    """Return `text` with a capital first letter. Unlike ``str.capitalize``, it leaves the rest alone."""
    return text[:1].upper() + text[1:]


def one_line(text: object) -> str:
    """Return `text` with one space for each run of white space and control characters."""
    return re.sub(r"[\x00-\x20\s]+", " ", str(text)).strip()


def has_names(side: Side) -> bool:
    """Tell whether the nodes' names mean anything to a reader, as titles and species do and codes do not."""
    if side.titles is not None:
        return True
    if len(side) <= _MAX_MEMORABLE_CODES and side.ids.dtype.kind not in "iu":
        return True
    sample = side.ids[:: len(side) // _MAX_IDS_SAMPLED + 1].tolist()
    codes = [node_id for node_id in sample if _CODE.fullmatch(str(node_id))]
    return 2 * len(codes) < len(sample)


def _title_of(side: Side, position: int) -> str:
    """Return a node's title in one line, or "" if it has none."""
    if side.titles is None or is_missing(side.titles[position]):
        return ""
    return one_line(side.titles[position])


def full_name(side: Side, position: int) -> str:
    """Return a node's title, or else its id. An id that is a bare number gets its side, as in "user 7"."""
    if title := _title_of(side, position):
        return title
    node_id = side.ids[position]
    if isinstance(node_id, Number):
        return one_line(f"{side.noun or side.kind} {node_id}")
    return one_line(node_id)


def names_of(side: Side, positions: Iterable[int]) -> list[str]:
    """Return the nodes' names for labels.

    A catalog title loses its alternative names, and also its year unless that tells it from another here.
    """
    name_pairs = []
    for position in positions:
        name = full_name(side, position)
        short_name = _main_title(name) if _title_of(side, position) else name
        name_pairs.append((name, short_name))
    uses = Counter(short_name for _, short_name in set(name_pairs))
    return [
        short_name if uses[short_name] == 1 else _main_title(name, with_year=True)
        for name, short_name in name_pairs
    ]


def _main_title(title: str, with_year: bool = False) -> str:
    """Return the first of the names in a catalog title."""
    names, year = split_title(title)
    if year is None:
        # Without a year it is no catalog title, and its brackets may matter.
        return title
    return f"{names[0]} ({year})" if with_year else names[0]


def community_names(communities: Communities, labels: Iterable[int]) -> dict[int, list[str]]:
    """Return what to call each community: its given name, the items that most set it apart, or its label."""
    labels = list(labels)
    given_names = communities.names
    item_names = {}
    if any(label not in given_names for label in labels):
        item_names = _characteristic_names(communities, labels)
    names = {}
    for label in labels:
        if label in given_names:
            names[label] = [one_line(given_names[label])]
        else:
            names[label] = item_names.get(label, [f"Community {label}"])
    return names


def _characteristic_names(communities: Communities, labels: list[int]) -> dict[int, list[str]]:
    """Return the names of the items that most set each community apart, for those that have such items."""
    side = communities.sides[-1]
    if not has_names(side):
        return {}
    items = communities.characteristic_items(_MAX_NAMES_PER_COMMUNITY)
    items = items[items["community"].isin(labels)]
    positions = [side.position_by_name[node] for node in items["node"]]
    names: dict[int, list[str]] = {}
    for label, name in zip(items["community"], names_of(side, positions), strict=True):
        names.setdefault(label, []).append(name)
    return names


def is_nameless(names: list[str], number: int) -> bool:
    """Tell whether a community's `names` are no more than the stand-in that is made from its number."""
    return names == [f"Community {number}"]
