"""The colors that stand for the values of nodes, and the line widths that stand for the weights of links."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from bipartite_rec.colors import COLORS, NUMBER_COLORS, REST, shades_for
from bipartite_rec.display.node_values import NodeValues, NumberScale
from bipartite_rec.display.wording import amount, one_line
from bipartite_rec.plot.drawing.canvas import Canvas
from bipartite_rec.plot.drawing.keys import KeyItem, category_key, color_bar
from bipartite_rec.plot.drawing.palette import fill
from bipartite_rec.plurals import counted

# The color map is used only up to here, since its yellow end is too faint on white.
_COLORMAP_END = 0.94
_COLOR_BAR_STEPS = 48


class NodeColors(NamedTuple):
    """A color for each node, a function that makes their key, and a caption's sentences on them."""

    rgba: np.ndarray
    key: Callable[[Canvas], list[KeyItem]]
    caption: str


def colors_of(color: NodeValues) -> NodeColors:
    """Return colors from a color map for numbers, or one color for each of the ten commonest categories."""
    caption = f" Color: {color.name}." if color.name else ""
    if color.numeric:
        return _number_colors(color, caption)
    return _category_colors(color, caption)


def _number_colors(color: NodeValues, caption: str) -> NodeColors:
    rgba = fill(np.full(len(color.values), REST))
    has_value = ~np.isnan(color.values)
    if not has_value.all():
        caption += " Gray: no value."
    if not has_value.any():
        return NodeColors(rgba, lambda canvas: [], caption)

    values = color.values[has_value]
    scale = NumberScale.of(values)
    colormap = colormaps[NUMBER_COLORS]
    rgba[has_value] = colormap(_COLORMAP_END * scale.shares(values))
    gradient = colormap(np.linspace(0, _COLORMAP_END, _COLOR_BAR_STEPS))
    return NodeColors(rgba, lambda canvas: [color_bar(canvas, color.name, gradient, scale.ticks)], caption)


def _category_colors(color: NodeValues, caption: str) -> NodeColors:
    names, places = color.categories(len(COLORS))
    # A node in none of these categories has the place -1, and so gets the gray at the end.
    shades = np.array([*_category_shades(color.name, names), REST])
    used_places = np.unique(places[places >= 0]).tolist()
    name_of_shade = {int(shades[place]): names[place] for place in used_places}
    gray_values = color.values[places < 0]
    if len(gray_values):
        name_of_shade[REST] = _name_of_gray(gray_values)
    if any(len(categories) > 1 for categories in color.values):
        caption += " A node with several has the rarest of these."

    def key(canvas: Canvas) -> list[KeyItem]:
        return category_key(canvas, list(name_of_shade.values()), list(name_of_shade))

    return NodeColors(fill(shades[places]), key, caption)


def _category_shades(attribute: str, names: list[str]) -> list[int]:
    """Return each category's shade. Numbered communities get the shades that they have in other figures."""
    if attribute != "community" or not all(re.fullmatch("[0-9]+", name) for name in names):
        return list(range(len(names)))
    numbers = [int(name) for name in names]
    shade_of_number = shades_for(numbers)
    return [shade_of_number[number] for number in numbers]


def _name_of_gray(gray_values: np.ndarray) -> str:
    """Return what the key calls the gray nodes, such as "3 others or none", given their categories."""
    parts = []
    other_categories = set().union(*gray_values)
    if other_categories:
        parts.append(counted(len(other_categories), "others"))
    if not all(gray_values):
        parts.append("none")
    return " or ".join(parts)


def line_widths(weights: np.ndarray, name: str | None) -> tuple[np.ndarray, str]:
    """Return widths around 1 for links with these weights, and a caption's sentence on them."""
    if name is None or not len(weights) or weights.min() == weights.max():
        return np.ones(len(weights)), ""
    heaviest = weights.max()
    # Where the median is over a tenth of the heaviest weight, all lines are thinned, to keep it near 1.
    thinning = min(np.sqrt(0.1 * heaviest / np.median(weights)), 1)
    widths = 0.25 + 3.5 * np.sqrt(weights / heaviest) * thinning
    caption = f" Line width: {one_line(name)}, {amount(weights.min())} to {amount(heaviest)}."
    return widths, caption
