"""An alluvial diagram, which shows how nodes pass from the communities of one partition to those of the next.

`content.partition_columns` works out the bars, and this module draws them.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bipartite_rec.colors import REST
from bipartite_rec.communities import Partition
from bipartite_rec.display.wording import Wording, community_names, require_header
from bipartite_rec.errors import DataError, require_count
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.plot.content.partition_columns import (
    Column,
    Relation,
    Step,
    columns_of,
    is_hierarchy,
    steps_of_partitions,
    steps_of_periods,
)
from bipartite_rec.plot.drawing.canvas import SMALL_FONT_SIZE, Box, Canvas, rectangle, ribbon, ribbon_ends
from bipartite_rec.plot.drawing.palette import MUTED, fill, ink
from bipartite_rec.plot.drawing.text import LINE_HEIGHT, shorten_all, width_of

Partitions: TypeAlias = Iterable[Partition] | Mapping[Any, Partition] | pd.DataFrame

_MAX_COLUMNS = 200
# A community whose bar would be thinner than this is pooled with others of its color.
_MIN_BAR_HEIGHT = 2.5
_HEADING_HEIGHT = 14
# Where columns are closer than this, only those that have a heading get labels.
_MIN_SPACING_FOR_LABELS = 30
# A label with no more width than this gives only the community's number.
_MAX_WIDTH_WITHOUT_NAMES = 45

_TITLES = {
    Relation.TRACKED: "Communities over time",
    Relation.NESTED: "Communities within communities",
    Relation.COMPARED: "Partitions compared",
}
_COLOR_CAPTIONS = {
    Relation.TRACKED: "Color: a community that lives on. Ribbons: the nodes of both periods.",
    Relation.NESTED: "Color: the community of the first level.",
    Relation.COMPARED: "Color: the first column's community that most of a bar's nodes are in.",
}


class _Layout(NamedTuple):
    """Where the bars go."""

    box: Box
    xs: np.ndarray  # The left edge of each column.
    spacing: float  # The distance from one column to the next.
    last_width: float  # The distance from the last column to the right edge.
    bar_width: float
    node_height: float
    tops: list[np.ndarray]  # The tops of each column's bars.
    font_size: float


def alluvial(
    partitions: Partitions,
    *,
    labels: bool | int | None = None,
    title: Wording = None,
    caption: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw several partitions side by side, with ribbons for the nodes that move between their communities.

    Parameters
    ----------
    partitions : Hierarchy, list, dict or DataFrame
        The levels from `hierarchy`, a list of partitions, a dict from heading to partition, or the table from
        `track`. Tracked communities keep their colors.
    labels : False or int, optional
        The number of communities to name in each column, or False for none.
    title : str or False, optional
        A title in place of the automatic one, or False for none.
    caption : str or False, optional
        A caption in place of the automatic one, or False for none. ``ax.get_label()`` returns the caption.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The finished figure. Save it with ``ax.figure.savefig("figure.pdf")``.

    See Also
    --------
    hierarchy : Find communities within communities.
    track : Follow communities over time.
    compare : Measure how well two partitions agree.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> ax = br.plot.alluvial({"Leiden": br.leiden(G), "BSSCD": br.bsscd(G)})
    >>> {"Leiden", "BSSCD"} <= {text.get_text() for text in ax.texts}
    True
    """
    header = require_header(title, caption)
    max_labels = None
    if labels is not None and labels is not True:
        max_labels = require_count("labels", labels or 0, 0)
    steps, relation = _read_steps(partitions)
    max_nodes = max((len(step.numbers) for step in steps), default=0)
    if max_nodes == 0:
        canvas = Canvas(ax, (440, 60))
        if steps:
            text = "The partitions have no nodes with links."
        else:
            text = "There is no partition to draw. A hierarchy is empty where nothing beats chance."
        canvas.write_header(header, "No communities", text)
        return canvas.ax

    canvas = Canvas(ax, (760, 520))
    text = f"Height: number of nodes. {_COLOR_CAPTIONS[relation]}"
    box = canvas.write_header(header, _TITLES[relation], text, "Any too thin to draw are pooled.")
    box = box._replace(top=box.top + _HEADING_HEIGHT)

    columns = columns_of(steps, relation, min_size=_MIN_BAR_HEIGHT * max_nodes / box.height)
    layout = _lay_out(canvas, box, columns, relation)
    _draw_bars(canvas, layout, columns)
    _draw_ribbons(canvas, layout, columns)
    _write_texts(canvas, layout, steps, columns, relation, max_labels)
    return canvas.ax


def _read_steps(partitions: Partitions) -> tuple[list[Step], Relation]:
    partitions = from_arrow(partitions)
    if isinstance(partitions, pd.DataFrame):
        steps = steps_of_periods(partitions)
    else:
        steps = steps_of_partitions(partitions)
    if len(steps) > _MAX_COLUMNS:
        raise DataError(
            f"{len(steps):,} partitions are too many to draw: the limit is {_MAX_COLUMNS}. "
            "Take fewer, or longer periods."
        )
    if isinstance(partitions, pd.DataFrame):
        return steps, Relation.TRACKED
    if not steps or not is_hierarchy(steps):
        return steps, Relation.COMPARED
    if not isinstance(partitions, Mapping):
        steps = [step._replace(heading=f"Level {level}") for level, step in enumerate(steps, 1)]
    return steps, Relation.NESTED


def _lay_out(canvas: Canvas, box: Box, columns: list[Column], relation: Relation) -> _Layout:
    """Space the columns evenly, and scale the bars so that the tallest column fills `box`."""
    n_columns = len(columns)
    if relation is Relation.TRACKED:
        last_width = 42.0
    elif n_columns == 1:
        last_width = box.width
    else:
        last_width = min(box.width / n_columns, 200)
    xs = np.linspace(box.left, box.right - last_width, n_columns)
    spacing = xs[1] - xs[0] if n_columns > 1 else last_width

    all_sizes = [column.bars["size"].to_numpy() for column in columns]
    gap = min(5, 0.25 * box.height / max(len(sizes) for sizes in all_sizes))
    node_height = min((box.height - gap * (len(sizes) - 1)) / max(sizes.sum(), 1) for sizes in all_sizes)
    all_tops = []
    for sizes in all_sizes:
        heights = sizes * node_height
        tops = box.top + (np.cumsum(heights + gap) - heights - gap)
        # Periods hang from the top, and other columns are centered.
        if relation is not Relation.TRACKED:
            tops += (box.height - heights.sum() - gap * (len(sizes) - 1)) / 2
        all_tops.append(tops)
    return _Layout(
        box=box,
        xs=xs,
        spacing=spacing,
        last_width=last_width,
        bar_width=min(9, 0.3 * spacing),
        node_height=node_height,
        tops=all_tops,
        font_size=SMALL_FONT_SIZE if canvas.narrow else 8.5,
    )


def _draw_bars(canvas: Canvas, layout: _Layout, columns: list[Column]) -> None:
    for x, tops, column in zip(layout.xs, layout.tops, columns, strict=True):
        heights = column.bars["size"].to_numpy() * layout.node_height
        outlines = [
            rectangle(x, top, x + layout.bar_width, top + height)
            for top, height in zip(tops, heights, strict=True)
        ]
        canvas.shapes(outlines, fill(column.bars["shade"].to_numpy()), zorder=3)


def _draw_ribbons(canvas: Canvas, layout: _Layout, columns: list[Column]) -> None:
    """Join the bars of neighboring columns by ribbons, each as thick as the nodes that its bars share."""
    for place, (before, after) in enumerate(pairwise(columns)):
        targets = after.bar_of_node.reindex(before.bar_of_node.index).dropna()
        sources = before.bar_of_node.reindex(targets.index)
        thicknesses = np.zeros((len(before.bars), len(after.bars)))
        np.add.at(thicknesses, (sources.to_numpy(int), targets.to_numpy(int)), layout.node_height)

        left = layout.xs[place] + layout.bar_width
        right = layout.xs[place + 1]
        left_tops, right_tops = ribbon_ends(thicknesses, layout.tops[place], layout.tops[place + 1])
        source_bars, target_bars = np.nonzero(thicknesses)
        outlines = [
            ribbon(left, left_tops[pair], right, right_tops[pair], thicknesses[pair])
            for pair in zip(source_bars, target_bars, strict=True)
        ]
        canvas.shapes(outlines, fill(before.bars["shade"].to_numpy()[source_bars], 0.33))


def _write_texts(
    canvas: Canvas,
    layout: _Layout,
    steps: list[Step],
    columns: list[Column],
    relation: Relation,
    max_labels: int | None,
) -> None:
    """Write each column's heading above it, and the labels of its bars on its right."""
    font_size = layout.font_size
    widths = [layout.spacing] * (len(steps) - 1) + [layout.last_width]
    headings = [step.heading for step in steps]
    if relation is Relation.TRACKED:
        headings = _thinned_dates(headings, layout)
    else:
        headings = shorten_all(headings, min(widths) - 3, font_size, bold=True)

    for place, heading in enumerate(headings):
        x = layout.xs[place]
        if heading:
            heading_x = min(x, layout.box.right - width_of(heading, font_size, bold=True))
            canvas.text(heading_x, layout.box.top - 9, heading, font_size, bold=True, color=MUTED)
        elif layout.spacing < _MIN_SPACING_FOR_LABELS:
            continue
        bars = columns[place].bars
        bars = bars.assign(y=layout.tops[place] + bars["size"] * layout.node_height / 2)
        # The number of a community that lives for one period leads nowhere, so it gets no label.
        if relation is Relation.TRACKED:
            bars = bars[(bars["shade"] != REST) | (bars["n_communities"] > 1)]
        labeled = _bars_to_label(bars, layout, max_labels)
        max_width = widths[place] - layout.bar_width - 5
        _write_labels(canvas, labeled, steps[place], x + layout.bar_width + 2.5, max_width, font_size)


def _thinned_dates(dates: list[str], layout: _Layout) -> list[str]:
    """Return the dates with enough of them blank for the others to fit, since a date is never shortened."""
    widest = max(width_of(date, layout.font_size, bold=True) for date in dates)
    # The last date moves left if it would reach over the right edge.
    shift = max(widest - layout.last_width, 0)
    stride = int(np.ceil((widest + 8 + shift) / layout.spacing))
    return [date if place % stride == 0 else "" for place, date in enumerate(dates)]


def _bars_to_label(bars: pd.DataFrame, layout: _Layout, max_labels: int | None) -> list[Any]:
    """Return the rows of the largest bars whose labels lie clear of each other."""
    chosen: list[Any] = []
    for bar in bars.sort_values("size", ascending=False, kind="stable").itertuples():
        if len(chosen) == max_labels:
            break
        is_thick_enough = bar.size * layout.node_height > 0.4 * layout.font_size
        is_clear = all(abs(bar.y - other.y) >= layout.font_size * LINE_HEIGHT for other in chosen)
        if is_thick_enough and is_clear:
            chosen.append(bar)
    return chosen


def _write_labels(
    canvas: Canvas, bars: list[Any], step: Step, x: float, max_width: float, font_size: float
) -> None:
    names = {}
    if step.described is not None and max_width > _MAX_WIDTH_WITHOUT_NAMES:
        names = community_names(step.described, [bar.number for bar in bars if bar.n_communities == 1])
    texts = [_label_of(bar, names) for bar in bars]
    shortened_texts = shorten_all(texts, max(max_width, 2.5 * font_size), font_size)
    for bar, text, shortened in zip(bars, texts, shortened_texts, strict=True):
        # A shortened label is written only if it keeps its number and a part of its name.
        if shortened == text or (bar.n_communities == 1 and " " in shortened):
            canvas.text(x, bar.y, shortened, font_size, halo=True, color=ink(bar.shade))


def _label_of(bar: Any, names: dict[int, list[str]]) -> str:
    if bar.n_communities > 1:
        return f"({bar.n_communities:,} small)"
    name = names[bar.number][0] if bar.number in names else ""
    if name in ("", f"Community {bar.number}"):
        return str(bar.number)
    return f"{bar.number}: {name}"
