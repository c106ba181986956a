"""The colors and sizes that stand for the values of the nodes, with their keys."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from bipartite_rec.plot.content.node_values import NodeValues
from bipartite_rec.plot.drawing.canvas import Canvas
from bipartite_rec.plot.drawing.keys import KeyItem, category_key, color_bar, size_key
from bipartite_rec.plot.drawing.palette import NUMBER_COLORS, REST, fill, shades_for
from bipartite_rec.plot.drawing.wording import amount, counted, one_line

_SKEWED = 20  # the ratio of the largest value to the median from which a scale is logarithmic


class NumberScale(NamedTuple):
    """Numbers as shares of the way from `low` to `high`."""

    low: float
    high: float
    logarithmic: bool
    ticks: list[str]

    @classmethod
    def of(cls, known: np.ndarray) -> "NumberScale":
        """A scale on which a few outliers do not give all the rest one color."""
        least, most = known.min(), known.max()
        logarithmic = bool(least > 0 and most > _SKEWED * np.median(known))
        low, high = np.quantile(known, [0.02, 0.98], method="nearest")
        if logarithmic or high - low > 0.85 * (most - least) or low == high:
            low, high = least, most
        middle = np.sqrt(low * high) if logarithmic else (low + high) / 2
        years = least >= 1000 and most < 2200
        ticks = [f"{value:.0f}" if years else amount(value) for value in (low, middle, high)]
        ticks = ["≤" * bool(low > least) + ticks[0], ticks[1], "≥" * bool(high < most) + ticks[2]]
        return cls(low, high, logarithmic, ticks)

    def shares(self, values: np.ndarray) -> np.ndarray:
        bent = np.log if self.logarithmic else np.asarray
        span = bent(self.high) - bent(self.low)
        return (bent(np.clip(values, self.low, self.high)) - bent(self.low)) / (span or 1)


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


class NodeSizes(NamedTuple):
    """`relative` radii, up to 1, whose areas grow with the values."""

    relative: np.ndarray
    key: Callable[[Canvas, float], list[KeyItem]]  # given the largest radius
    caption: str


def sizes_of(size: NodeValues, keyed: bool = True) -> NodeSizes:
    known = size.values[~np.isnan(size.values)]
    least, most = (known.min(), known.max()) if len(known) else (0, 0)
    # From zero, so that area reads as amount, unless that would leave no difference to see.
    start = least if least < 0 or (0.2 if keyed else 0.5) * most < least < most else 0

    def relative(values: np.ndarray) -> np.ndarray:
        return 0.12 + 0.88 * np.sqrt(np.nan_to_num(values - start) / (most - start or 1))

    def key(canvas: Canvas, radius: float) -> list[KeyItem]:
        if not keyed or not len(known):
            return []
        middle = known[np.abs(known - (least + (most - least) / 4)).argmin()]
        samples = np.unique([least, middle, most])
        return [size_key(canvas, size.name, list(map(amount, samples)), radius * relative(samples))]

    lacking = " The smallest have no value." * (len(known) < len(size.values))
    return NodeSizes(relative(size.values), key, f" Size: {size.name}." * bool(size.name) + lacking)
