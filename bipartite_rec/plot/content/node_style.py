"""The colors and sizes that stand for the values of the nodes, with their keys."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from bipartite_rec.display.colors import NUMBER_COLORS, REST, shades_for
from bipartite_rec.display.node_values import NodeValues, NumberScale
from bipartite_rec.display.wording import amount, counted, one_line
from bipartite_rec.plot.drawing.canvas import Canvas
from bipartite_rec.plot.drawing.keys import KeyItem, category_key, color_bar
from bipartite_rec.plot.drawing.palette import fill


class NodeColors(NamedTuple):
    rgba: np.ndarray
    key: Callable[[Canvas], list[KeyItem]]
    caption: str


def colors_of(color: NodeValues) -> NodeColors:
    """A color bar's colors for numbers, and one color for each of the ten commonest categories."""
    named = f" Color: {color.name}." if color.name else ""
    if color.numeric:
        rgba, known = fill(np.full(len(color.values), REST)), ~np.isnan(color.values)
        caption = named + " Gray: no value." * (not known.all())
        if not known.any():
            return NodeColors(rgba, lambda canvas: [], caption)
        scale, colormap = NumberScale.of(color.values[known]), colormaps[NUMBER_COLORS]
        # The yellow end is too faint on white.
        rgba[known], strip = (
            colormap(0.94 * scale.shares(color.values[known])),
            colormap(np.linspace(0, 0.94, 48)),
        )
        return NodeColors(rgba, lambda canvas: [color_bar(canvas, color.name, strip, scale.ticks)], caption)
    names, places = color.categories(REST)
    used = np.unique(places[places >= 0]).tolist()
    shades = np.array([*range(len(names)), REST])
    if color.name == "community" and all(re.fullmatch("[0-9]+", name) for name in names):
        by_number = shades_for(list(map(int, names)), lasting=True)
        shades[:-1] = [by_number[int(name)] for name in names]
    entries = {int(shades[place]): names[place] for place in used}
    if len(gray := color.values[places < 0]):
        others = len(set().union(*gray))
        entries[REST] = " or ".join([counted(others, "others")] * bool(others) + ["none"] * (not all(gray)))
    several = " A node with several has the rarest of these." * any(len(own) > 1 for own in color.values)
    return NodeColors(
        fill(shades[places]),
        lambda canvas: category_key(canvas, list(entries.values()), list(entries)),
        named + several,
    )


def line_widths(weights: np.ndarray, name: str | None) -> tuple[np.ndarray, str]:
    """Widths around 1 for links with these weights, and a caption's sentence on them."""
    if name is None or not len(weights) or weights.min() == weights.max():
        return np.ones(len(weights)), ""
    caption = f" Line width: {one_line(name)}, {amount(weights.min())} to {amount(weights.max())}."
    return 0.25 + 3.5 * np.sqrt(weights / weights.max()) * min(
        np.sqrt(0.1 * weights.max() / np.median(weights)), 1
    ), caption
