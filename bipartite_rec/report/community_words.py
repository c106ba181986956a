"""The colors and the typical members by which all parts of a report present a community."""

from collections.abc import Sequence

from bipartite_rec.colors import GRAY, own_color
from bipartite_rec.communities import Communities
from bipartite_rec.display.wording import names_of
from bipartite_rec.graph import Side


def color_of(number: int) -> str:
    """Return the color of a community of the first level."""
    return own_color(number) or GRAY


def typical_names(level: Communities, side: Side, numbers: Sequence[int], n: int) -> dict[int, list[str]]:
    """Return the names of the `n` nodes of one side that most set each community apart."""
    typical = level.characteristic_items(n, side=f"{side.kind}s")
    names = {}
    for number in numbers:
        nodes = typical["node"][typical["community"] == number]
        names[number] = names_of(side, [side.position_by_name[node] for node in nodes])
    return names
