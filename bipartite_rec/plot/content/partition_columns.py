"""The columns of an alluvial diagram: each partition's communities as bars, colored, pooled and ordered."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bipartite_rec.colors import COLORS, REST, own_shade, shades_for
from bipartite_rec.communities import Communities
from bipartite_rec.communities.result import communities_of
from bipartite_rec.display.wording import one_line
from bipartite_rec.errors import DataError
from bipartite_rec.graph.partitions import common_nodes, read_partition
from bipartite_rec.graph.side import id_index


class Relation(Enum):
    """How the partitions of a diagram belong together."""

    TRACKED = auto()  # They are periods, through which a community keeps its number.
    NESTED = auto()  # Each splits the communities of the one before.
    COMPARED = auto()  # They are any other partitions.


class Step(NamedTuple):
    """One partition."""

    heading: str
    numbers: pd.Series  # The number of each node's community.
    described: Communities | None = None  # The same communities, if they can give names.


class Column(NamedTuple):
    """The bars of one step, from the top down. A bar may pool several communities."""

    bars: pd.DataFrame  # Each bar's number, shade, size, source and n_communities.
    bar_of_node: pd.Series


def steps_of_periods(table: pd.DataFrame) -> list[Step]:
    """Return a step for each period of a table from `track`."""
    missing_columns = {"period", "node", "community"} - set(table.columns)
    if missing_columns:
        raise DataError(
            f"The table lacks the column {min(missing_columns)!r}. "
            "Pass what track returned, or a list of partitions."
        )
    if table.duplicated(["period", "node"]).any():
        raise DataError("The table has a node twice in one period. Put each node in one community.")
    periods = list(table.groupby("period", observed=True))
    starts = pd.Index([start for start, _ in periods])
    # The time of day is shown only where the dates alone do not tell the periods apart.
    if isinstance(starts, pd.DatetimeIndex) and starts.normalize().is_unique:
        starts = starts.normalize()
    steps = []
    for heading, (_, rows) in zip(starts.astype(str), periods, strict=True):
        numbers = pd.Series(rows["community"].to_numpy(np.int64), id_index(rows["node"]))
        steps.append(Step(one_line(heading), numbers))
    return steps


def steps_of_partitions(partitions: Any) -> list[Step]:
    """Return a step for each partition in a list, or in a dict by heading."""
    if isinstance(partitions, Communities | str) or not isinstance(partitions, Iterable):
        raise TypeError(
            f"Expected a list of partitions or the table from track, not {type(partitions).__name__}."
        )
    if isinstance(partitions, Mapping):
        headings = [one_line(heading) for heading in partitions]
        partitions = list(partitions.values())
    else:
        partitions = list(partitions)
        headings = [f"Partition {number}" for number in range(1, len(partitions) + 1)]
    if not partitions:
        return []
    assignments = [read_partition(partition) for partition in partitions]
    nodes = common_nodes(assignments)
    steps = []
    for heading, partition, assignment in zip(headings, partitions, assignments, strict=True):
        communities = partition if isinstance(partition, Communities) else communities_of(assignment)
        numbers = pd.Series(assignment.numbers[assignment.labels], id_index(assignment.node_names(nodes)))
        # The nodes that are known to have no links are left out.
        numbers = numbers[communities.degrees != 0]
        has_names = communities.names or communities.modularity_kind
        steps.append(Step(heading, numbers, communities if has_names else None))
    return steps


def is_hierarchy(steps: list[Step]) -> bool:
    """Tell whether each step nests in the one before, and the last has more communities than the first."""
    if steps[-1].numbers.nunique() <= steps[0].numbers.nunique():
        return False
    return all(_nests_in(fine.numbers, broad.numbers) for broad, fine in pairwise(steps))


def _nests_in(fine: pd.Series, broad: pd.Series) -> bool:
    parents = broad.reindex(fine.index)
    if parents.isna().any():
        return False
    return bool((parents.groupby(fine.to_numpy()).nunique() == 1).all())


def columns_of(steps: list[Step], relation: Relation, min_size: float) -> list[Column]:
    """Return each step's bars, with those of one color together and near the bars that their nodes come from.

    `min_size` is the number of nodes under which a community would be too thin to draw alone.
    """
    if relation is Relation.TRACKED:
        shade_of_number = _tracked_shades(steps, min_size)
    else:
        sizes = steps[0].numbers.value_counts()
        shade_of_number = shades_for(sizes[sizes > 1].index[: len(COLORS)].tolist())
    first_shades = steps[0].numbers.map(shade_of_number).fillna(REST)

    columns: list[Column] = []
    for step in steps:
        # A node's source is the place of its bar in the column before. Periods do not use it.
        nodes = pd.DataFrame({"number": step.numbers, "source": 0.0})
        if relation is Relation.TRACKED:
            nodes["shade"] = step.numbers.map(shade_of_number)
        else:
            nodes["shade"] = first_shades.reindex(step.numbers.index)
            if columns:
                nodes["source"] = columns[-1].bar_of_node.reindex(step.numbers.index)
        communities = _communities_of(nodes)
        communities["bar"] = _pool_small(communities, relation, min_size)
        bars = _ordered_bars(communities, relation, shade_of_number)
        bar_of_number = pd.Series(bars.index.get_indexer(communities["bar"]), communities.index)
        columns.append(Column(bars.reset_index(drop=True), step.numbers.map(bar_of_number)))
    return columns


def _tracked_shades(steps: list[Step], min_size: float) -> dict[int, int]:
    """Return a shade for each tracked community that lives on and is not too small.

    It gets the shade that it has on a map, unless another community of one of its periods has taken that.
    """
    sizes = pd.concat([step.numbers.value_counts() for step in steps], axis=1).sort_index()
    lives_on = sizes.count(axis=1) >= min(2, len(steps))
    is_large = sizes.max(axis=1) >= max(min_size, 2)
    is_alive = sizes[lives_on & is_large].notna()

    shade_of_number: dict[int, int] = {}
    taken_in_period: list[set[int]] = [set() for _ in steps]
    for number, is_alive_in_period in zip(is_alive.index, is_alive.to_numpy(), strict=True):
        periods = np.flatnonzero(is_alive_in_period)
        taken = set().union(*(taken_in_period[period] for period in periods))
        shade = own_shade(number)
        free_shades = [other for other in range(len(COLORS)) if other not in taken]
        if shade in taken and free_shades:
            shade = free_shades[0]
        shade_of_number[number] = shade
        for period in periods:
            taken_in_period[period].add(shade)
    return shade_of_number


def _communities_of(nodes: pd.DataFrame) -> pd.DataFrame:
    """Return each community's size, and its nodes' mean source and commonest shade, indexed by number."""
    communities = nodes.groupby("number").agg(size=("number", "size"), source=("source", "mean"))
    commonest = nodes.value_counts(["number", "shade"]).reset_index().drop_duplicates("number")
    shades = commonest.set_index("number")["shade"]
    communities["shade"] = shades.reindex(communities.index).fillna(REST).astype(int)
    return communities


def _pool_small(communities: pd.DataFrame, relation: Relation, min_size: float) -> pd.Series:
    """Return an id for each community's bar. The small communities of one shade share a bar."""
    min_gray_size = max(2 * min_size, 2)
    min_colored_size = 0 if relation is Relation.TRACKED else min_size
    is_large = communities["size"] >= np.where(communities["shade"] == REST, min_gray_size, min_colored_size)
    keys = [communities["shade"]]
    # In a hierarchy a pool has one parent, so that no ribbons cross.
    if relation is Relation.NESTED:
        keys.append(communities["source"].fillna(0))
    # Each large community has a key that no other shares.
    keys.append(np.where(is_large, np.arange(len(communities)), -1))
    return communities.groupby(keys).ngroup()


def _ordered_bars(
    communities: pd.DataFrame, relation: Relation, shade_of_number: dict[int, int]
) -> pd.DataFrame:
    """Return the bars from the top down, indexed by their ids."""
    by_bar = communities.reset_index().groupby("bar")
    bars = by_bar.agg(
        number=("number", "first"),
        shade=("shade", "first"),
        size=("size", "sum"),
        source=("source", "mean"),
        n_communities=("size", "size"),
    )
    # Gray bars go last. Before them, tracked communities go by age, and others in the first column's order.
    if relation is Relation.TRACKED:
        ranks = bars["number"]
    else:
        ranks = bars["shade"].map({shade: number for number, shade in shade_of_number.items()})
    is_gray = bars["shade"] == REST
    ranks = ranks.where(~is_gray, 0)
    is_pool = bars["n_communities"] > 1
    return bars.iloc[np.lexsort((-bars["size"], is_pool, bars["source"], ranks, is_gray))]
