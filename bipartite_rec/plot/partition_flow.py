"""How nodes pass from the communities of one partition to those of the next."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from bipartite_rec.communities import Communities, Partition, as_communities
from bipartite_rec.display.colors import REST, shades_for
from bipartite_rec.display.wording import Wording, community_names, one_line, require_header
from bipartite_rec.errors import DataError, require_count
from bipartite_rec.graph.partitions import read_partition
from bipartite_rec.graph.side import id_index
from bipartite_rec.plot.drawing.canvas import SMALL_TYPE, Box, Canvas, rectangle, ribbon
from bipartite_rec.plot.drawing.palette import MUTED, fill, ink
from bipartite_rec.plot.drawing.text import LINE, shorten_all, width_of

Partitions: TypeAlias = Iterable[Partition] | Mapping[Any, Partition] | pd.DataFrame

_MOST_COLUMNS = 200
_THINNEST = 2.5  # a community that would be drawn thinner is pooled with its like


class Step(NamedTuple):
    """One partition: its heading, each node's community by number, and any Communities that names those."""

    heading: str
    numbers: pd.Series
    described: Communities | None = None


class Column(NamedTuple):
    """The bars of a step, from the top. A bar may pool several communities."""

    bars: pd.DataFrame  # number, shade, size, communities
    places: pd.Series  # each node's bar


def alluvial(
    partitions: Partitions,
    *,
    labels: bool | int | None = None,
    title: Wording = None,
    caption: Wording = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a column of communities for each partition, and ribbons for the nodes that pass between them.

    Parameters
    ----------
    partitions
        The levels from `hierarchy`, any list of partitions, a dict of them by heading, or the table
        from `track`, whose communities keep their colors.
    labels
        False, or how many communities to name in each column.
    title, caption, ax
        As for `projection`.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> ax = br.plot.alluvial({"Leiden": br.leiden(G), "BSSCD": br.bsscd(G)})
    >>> {"Leiden", "BSSCD"} <= {text.get_text() for text in ax.texts}
    True
    """
    header, tracked = require_header(title, caption), isinstance(partitions, pd.DataFrame)
    most = None if labels is None or labels is True else require_count("labels", labels or 0, 0)
    steps = _periods(partitions) if tracked else _listed(partitions)
    if len(steps) > _MOST_COLUMNS:
        raise DataError(
            f"{len(steps):,} partitions are too many to draw: the limit is {_MOST_COLUMNS}. "
            "Take fewer, or longer periods."
        )
    canvas = Canvas(ax, (760, 520) if steps else (440, 60))
    if not steps:
        canvas.header(
            header,
            "No communities",
            "There is no partition to draw. A hierarchy is empty where nothing beats chance.",
        )
        return canvas.ax
    finer = steps[-1].numbers.nunique() > steps[0].numbers.nunique()
    nested = not tracked and finer and all(_nests(b.numbers, a.numbers) for a, b in pairwise(steps))
    if nested and not isinstance(partitions, Mapping):
        steps = [step._replace(heading=f"Level {level}") for level, step in enumerate(steps, 1)]
    if tracked:
        default, colors = (
            "Communities over time",
            "a community that lives on. Ribbons: the nodes of both periods",
        )
    elif nested:
        default, colors = "Communities within communities", "the community of the first level"
    else:
        default, colors = (
            "Partitions compared",
            "the first column's community that most of a bar's nodes are in",
        )
    box = canvas.header(
        header, default, f"Height: number of nodes. Color: {colors}.", "Any too thin to draw are pooled."
    )
    box = box._replace(top=box.top + 14)
    tallest = max(len(step.numbers) for step in steps)
    columns = _columns(steps, tracked, nested, _THINNEST * tallest / box.height)
    _draw(canvas, box, steps, columns, tracked, most)
    return canvas.ax


def _periods(table: Any) -> list[Step]:
    if lacking := {"period", "node", "community"} - set(table.columns):
        raise DataError(
            f"The table lacks the column {min(lacking)!r}. Pass what track returned, or a list of partitions."
        )
    if table.duplicated(["period", "node"]).any():
        raise DataError("The table has a node twice in one period. Put each node in one community.")
    periods = list(table.groupby("period", observed=True))
    starts = pd.Index([period for period, _ in periods])
    if isinstance(starts, pd.DatetimeIndex) and starts.normalize().is_unique:
        starts = starts.normalize()
    return [
        Step(one_line(heading), pd.Series(rows["community"].to_numpy(np.int64), id_index(rows["node"])))
        for heading, (_, rows) in zip(starts.astype(str), periods, strict=True)
    ]


def _listed(partitions: Any) -> list[Step]:
    if isinstance(partitions, Communities | str) or not isinstance(partitions, Iterable):
        raise TypeError(
            f"Expected a list of partitions or the table from track, not {type(partitions).__name__}."
        )
    named = (
        partitions.items()
        if isinstance(partitions, Mapping)
        else ((f"Partition {n}", p) for n, p in enumerate(partitions, 1))
    )
    steps = []
    for heading, partition in named:
        # An iterator of sets can be read only once.
        partition = list(partition) if isinstance(partition, Iterator) else partition
        given = as_communities(partition)
        numbers = read_partition(partition).numbers[given.labels]
        nodes = pd.Series(numbers, id_index(given.nodes))
        has_names = given.names or given.modularity_kind
        steps.append(Step(one_line(heading), nodes[given.degrees != 0], given if has_names else None))
    return steps


def _nests(fine: pd.Series, broad: pd.Series) -> bool:
    parents = broad.reindex(fine.index)
    return bool(parents.notna().all() and (parents.groupby(fine.to_numpy()).nunique() == 1).all())


def _lasting_shades(steps: list[Step], least: float) -> dict[int, int]:
    """A shade for each tracked community that lives on: the one it has on a map, unless a peer has that."""
    sizes = pd.concat([step.numbers.value_counts() for step in steps], axis=1).sort_index()
    lives = sizes[(sizes.count(axis=1) >= min(2, len(steps))) & (sizes.max(axis=1) >= max(least, 2))].notna()
    shades: dict[int, int] = {}
    taken: list[set[int]] = [set() for _ in steps]
    for number, alive in zip(lives.index, map(np.flatnonzero, lives.to_numpy()), strict=True):
        own, peers = shades_for([number], lasting=True)[number], set().union(*(taken[step] for step in alive))
        shades[number] = next((shade for shade in (own, *range(REST)) if shade not in peers), own)
        for step in alive:
            taken[step].add(shades[number])
    return shades


def _columns(steps: list[Step], tracked: bool, nested: bool, least: float) -> list[Column]:
    """Color, pool and order each step's communities, those of one color together and near their sources."""
    if tracked:
        shades = _lasting_shades(steps, least)
    else:
        counts = steps[0].numbers.value_counts()
        shades = shades_for(counts[counts > 1].index[:REST].tolist())
    first = steps[0].numbers.map(shades).fillna(REST)
    columns: list[Column] = []
    for _, numbers, _ in steps:
        nodes = pd.DataFrame({"number": numbers})
        nodes["source"] = columns[-1].places.reindex(numbers.index) if columns and not tracked else 0.0
        nodes["shade"] = numbers.map(shades) if tracked else first.reindex(numbers.index)
        commonest = nodes.value_counts(["number", "shade"]).reset_index().drop_duplicates("number")
        own = nodes.groupby("number").agg(size=("number", "size"), source=("source", "mean"))
        own["shade"] = commonest.set_index("number")["shade"].reindex(own.index).fillna(REST).astype(int)
        # In a hierarchy a pool has one parent, so that no ribbons cross.
        large = own["size"] >= np.where(own["shade"] == REST, max(2 * least, 2), least * (not tracked))
        alone = np.where(large, np.arange(len(own)), -1)
        own["bar"] = own.groupby([own["shade"], own["source"].fillna(0) * nested, alone]).ngroup()
        bars = (
            own.reset_index()
            .groupby("bar")
            .agg(
                number=("number", "first"),
                shade=("shade", "first"),
                size=("size", "sum"),
                source=("source", "mean"),
                communities=("size", "size"),
            )
        )
        # Gray goes last; before it, tracked communities by age, and others by the first column's order.
        rank = bars["number"] if tracked else bars["shade"].map({shade: n for n, shade in shades.items()})
        rank = rank.where(bars["shade"] != REST, 0)
        keys = -bars["size"], bars["communities"] > 1, bars["source"], rank, bars["shade"] == REST
        bars = bars.iloc[np.lexsort(keys)]
        places = pd.Series(bars.index.get_indexer(own["bar"]), own.index)
        columns.append(Column(bars.reset_index(drop=True), numbers.map(places)))
    return columns


def _draw(
    canvas: Canvas, box: Box, steps: list[Step], columns: list[Column], tracked: bool, most: int | None
) -> None:
    size, count = SMALL_TYPE if canvas.narrow else 8.5, len(columns)
    gap = min(5, 0.25 * box.height / max(len(bars) for bars, _ in columns))
    unit = min((box.height - gap * (len(bars) - 1)) / max(bars["size"].sum(), 1) for bars, _ in columns)
    margin = 42 if tracked else min(box.width / count, 200 if count > 1 else np.inf)
    xs = np.linspace(box.left, box.right - margin, count) if count > 1 else np.array([box.left])
    pitch = xs[1] - xs[0] if count > 1 else margin
    thickness = min(9, 0.3 * pitch)
    tops = []
    for x, (bars, _) in zip(xs, columns, strict=True):
        heights = bars["size"].to_numpy() * unit
        own = np.cumsum(heights + gap) - heights - gap
        tops.append(box.top + own + (box.height - heights.sum() - gap * (len(bars) - 1)) / 2 * (not tracked))
        outlines = [
            rectangle(x, top, x + thickness, top + height)
            for top, height in zip(tops[-1], heights, strict=True)
        ]
        canvas.shapes(outlines, fill(bars["shade"].to_numpy()), zorder=3)

    for step, (before, after) in enumerate(pairwise(columns)):
        shared = np.zeros((len(before.bars), len(after.bars)))
        targets = after.places.reindex(before.places.index).dropna()
        np.add.at(shared, (before.places.reindex(targets.index).to_numpy(), targets.to_numpy(int)), unit)
        leaving = tops[step][:, None] + shared.cumsum(axis=1) - shared
        arriving = tops[step + 1] + shared.cumsum(axis=0) - shared
        pairs = np.argwhere(shared)
        bands = [
            ribbon(xs[step] + thickness, leaving[a, b], xs[step + 1], arriving[a, b], shared[a, b])
            for a, b in pairs
        ]
        canvas.shapes(bands, fill(before.bars["shade"].to_numpy()[pairs[:, 0]], 0.33))

    rooms = [*[pitch] * (count - 1), margin]
    headings = [step.heading for step in steps]
    if tracked:  # dates are thinned out, never cut
        widest = max(width_of(heading, size, True) for heading in headings)
        every = int(np.ceil((widest + 8 + max(widest - margin, 0)) / pitch))
        headings = [heading if n % every == 0 else "" for n, heading in enumerate(headings)]
    else:
        headings = shorten_all(headings, min(rooms) - 3, size, True)
    for x, room, heading, step, (bars, _), own in zip(xs, rooms, headings, steps, columns, tops, strict=True):
        if heading:
            canvas.text(
                min(x, box.right - width_of(heading, size, True)),
                box.top - 9,
                heading,
                size,
                bold=True,
                color=MUTED,
            )
        bars = bars.assign(middle=own + bars["size"] * unit / 2)
        if tracked:  # the number of a community of one period leads nowhere
            bars = bars[(bars["shade"] != REST) | (bars["communities"] > 1)]
        if heading or pitch >= 30:
            _write_names(canvas, x + thickness + 2.5, room - thickness - 5, bars, step, unit, size, most)


def _write_names(
    canvas: Canvas,
    x: float,
    room: float,
    bars: pd.DataFrame,
    step: Step,
    unit: float,
    size: float,
    most: int | None,
) -> None:
    """Name the largest bars that lie clear of each other."""
    kept: list[Any] = []
    for bar in bars.sort_values("size", ascending=False, kind="stable").itertuples():
        clear = all(abs(bar.middle - other.middle) >= size * LINE for other in kept)
        if clear and bar.size * unit > 0.4 * size and len(kept) != most:
            kept.append(bar)
    numbers = [bar.number for bar in kept if bar.communities == 1]
    names = community_names(step.described, numbers) if step.described is not None and room > 45 else {}
    texts = []
    for bar in kept:
        name = names.get(bar.number, [""])[0]
        own = f"{bar.number}: {name}" if name not in ("", f"Community {bar.number}") else str(bar.number)
        texts.append(own if bar.communities == 1 else f"({bar.communities:,} small)")
    for bar, text, short in zip(kept, texts, shorten_all(texts, max(room, 2.5 * size), size), strict=True):
        if text == short or (bar.communities == 1 and " " in short):
            canvas.text(x, bar.middle, short, size, halo=True, color=ink(bar.shade))
