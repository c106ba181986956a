"""What the color of an explorer's discs can show, besides the communities."""

from contextlib import suppress
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

from bipartite_rec.display.colors import COLORS, NUMBER_COLORS
from bipartite_rec.display.graph_view import GraphView
from bipartite_rec.display.node_values import NodeValues, NumberScale
from bipartite_rec.errors import UsageError
from bipartite_rec.explorer.packing import coarse, packed
from bipartite_rec.maps import Map
from bipartite_rec.measures import MEASURES

# No other attribute is offered unasked: it might be someone's e-mail address.
_USUAL = ("genres", "year", "degree", "core", "birank", "participation", "within_z")
_OTHER = "#8a8f98"


def colorings_of(node_map: Map, view: GraphView, min_shared: int) -> tuple[list[dict[str, Any]], str]:
    """The caller's coloring and the usual ones that the data allows, and the name of the first."""
    found = {}
    if (asked := view.color_values) is not None:
        found[asked.name if asked.name not in ("", "community") else "given values"] = asked
    first = next(iter(found), "community")
    for name in _USUAL:
        if name not in found:
            with suppress(UsageError):
                found[name] = view.values(name, "color")
    colorings = []
    for name, values in found.items():
        own = values.take(node_map.nodes)
        if name in MEASURES and name != "degree" and own.numeric and node_map.side.kind == "item":
            # The items that one user alone has share a value, by which they could be picked out.
            own = own._replace(values=np.where(node_map.popularity < min_shared, np.nan, own.values))
        colorings.append({"name": name} | (_numbers(own.values) if own.numeric else _categories(own)))
    return colorings, first


def _numbers(values: np.ndarray) -> dict[str, Any]:
    known = values[~np.isnan(values)]
    ramp = [to_hex(color) for color in colormaps[NUMBER_COLORS](np.linspace(0, 0.92, 32))]
    scale = {"range": NumberScale.of(known)._asdict()} if len(known) else {}
    return {"colors": ramp, "values": packed(np.where(values % 1, coarse(values), values), "<f4")} | scale


def _categories(own: NodeValues) -> dict[str, Any]:
    names, places = own.categories(len(COLORS))
    others = (places < 0) & own.values.astype(bool)
    return {
        "colors": [*COLORS[: len(names)], _OTHER],
        "several": any(len(names) > 1 for names in own.values),
        "categories": names + ["other"] * bool(others.any()),
        "values": packed(np.where(others, len(names), np.where(places < 0, np.nan, places)), "<f4"),
    }
