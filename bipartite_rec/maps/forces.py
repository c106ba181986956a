"""The two forces of t-SNE, in time that is nearly linear in the number of points.

Linked points attract each other, and all points repel each other. Both forces depend on the similarity
of two points, which is 1 / (1 + their squared distance).

The repulsion is approximated as by Barnes and Hut: a distant cell of points acts as one heavy point. A
batch of points that lie close shares one traversal of the tree of cells, and each cell that the traversal
accepts acts on the whole batch in one vector loop. The tree is never built: in the order of a k-d tree
every cell is a run of points, whose center and variance come from running sums.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from bipartite_rec.engine.jit import no_alloc_kernel

# At most so many points share a traversal.
_BATCH_SIZE = 64
# A cell acts as one point if its variance is at most this share of its squared distance.
_MAX_VARIANCE_SHARE = 0.06
# The force is smooth within a unit, so a cell that is much smaller than that may act as one point even
# if it is near. This much is added to its squared distance.
_SMOOTHING = 0.3
_MAX_TREE_DEPTH = 128

# A batch is five rows that lie end to end in one array, so that the compiler can see that they do not
# overlap. The rows start at these offsets.
_X = 0
_Y = _BATCH_SIZE
_FORCE_X = 2 * _BATCH_SIZE
_FORCE_Y = 3 * _BATCH_SIZE
_SIMILARITY = 4 * _BATCH_SIZE


class _Scratch(NamedTuple):
    """The working memory of `_repel`, which cannot allocate any."""

    batch: np.ndarray
    cell_ends: np.ndarray  # A stack with the end of each cell that the traversal has entered.


class Forces:
    """The attraction along symmetric `affinities`, which add up to 1, and the repulsion of all points."""

    def __init__(self, affinities: sparse.csr_array) -> None:
        self._indptr = affinities.indptr.astype(np.int64)
        self._indices = affinities.indices.astype(np.uint32)
        self._affinities = affinities.data.astype(np.float32)
        n_points = affinities.shape[0]
        self._order = np.arange(n_points)
        # The points are halved again and again, as in the tree, so that every batch is one of its cells.
        self._batch_bounds = np.array([0, n_points])
        while np.diff(self._batch_bounds).max() > _BATCH_SIZE:
            middles = (self._batch_bounds[:-1] + self._batch_bounds[1:]) // 2
            self._batch_bounds = np.union1d(self._batch_bounds, middles)

    def regroup(self, xy: np.ndarray) -> None:
        """Sort the points into cells anew. An outdated order costs time, but no accuracy."""
        self._order = KDTree(xy.T, leafsize=2).indices

    def at(self, xy: np.ndarray, exaggeration: float) -> np.ndarray:
        """Return the force on each point, with the attraction multiplied by `exaggeration`.

        Both `xy` and the result are float32, with a row for x and a row for y.
        """
        attraction = np.empty_like(xy)
        _attract(self._indptr, self._indices, self._affinities, xy, attraction)
        return exaggeration * attraction + self._repulsion(xy)

    def _repulsion(self, xy: np.ndarray) -> np.ndarray:
        n_points = xy.shape[1]
        sorted_xy = xy.take(self._order, axis=1)
        running_sums = np.zeros((n_points + 1, 3))
        running_sums[1:, :2] = sorted_xy.T
        running_sums[:, 2] = running_sums[:, 0] ** 2 + running_sums[:, 1] ** 2
        np.cumsum(running_sums, axis=0, out=running_sums)

        scratch = _Scratch(np.zeros(5 * _BATCH_SIZE, np.float32), np.empty(_MAX_TREE_DEPTH, np.int64))
        totals = np.empty((3, n_points), np.float32)
        _repel(sorted_xy, running_sums, self._batch_bounds, self._order, scratch, totals)
        # Each point's similarity of 1 to itself is no part of the normalization.
        total_similarity = np.float32(totals[2].sum(dtype=float) - n_points)
        return totals[:2] / total_similarity


@no_alloc_kernel
def _attract(
    indptr: np.ndarray, indices: np.ndarray, affinities: np.ndarray, xy: np.ndarray, out: np.ndarray
) -> None:
    """Write to `out` the attraction of each point to its neighbors."""
    for point in range(len(indptr) - 1):
        x = xy[0, point]
        y = xy[1, point]
        force_x = np.float32(0)
        force_y = np.float32(0)
        # Unsigned indices spare numba its check for negative ones.
        for entry in range(np.uint64(indptr[point]), np.uint64(indptr[point + 1])):
            dx = xy[0, indices[entry]] - x
            dy = xy[1, indices[entry]] - y
            strength = affinities[entry] / (np.float32(1) + dx * dx + dy * dy)
            force_x += strength * dx
            force_y += strength * dy
        out[0, point] = force_x
        out[1, point] = force_y


@no_alloc_kernel
def _repel(
    sorted_xy: np.ndarray,
    running_sums: np.ndarray,
    batch_bounds: np.ndarray,
    order: np.ndarray,
    scratch: _Scratch,
    out: np.ndarray,
) -> None:
    """Write three rows to `out`: each point's repulsion along x and y, and its similarity to all points.

    That similarity includes the point's own. `sorted_xy` holds the points in the tree's `order`, and
    `running_sums` has the sums of x, of y and of x² + y² over the points before each.
    The steps stay in one function, since each further one would add to the time that compiling takes.
    """
    batch = scratch.batch
    cell_ends = scratch.cell_ends
    for batch_number in range(len(batch_bounds) - 1):
        first = batch_bounds[batch_number]
        n_points = batch_bounds[batch_number + 1] - first

        # Load the batch, and find the box around it.
        left = top = np.float32(np.inf)
        right = bottom = -left
        for lane in range(n_points):
            x = sorted_xy[0, first + lane]
            y = sorted_xy[1, first + lane]
            batch[_X + lane] = x
            batch[_Y + lane] = y
            batch[_FORCE_X + lane] = 0
            batch[_FORCE_Y + lane] = 0
            batch[_SIMILARITY + lane] = 0
            left = x if x < left else left
            right = x if x > right else right
            top = y if y < top else top
            bottom = y if y > bottom else bottom

        # Traverse the tree. The current cell is the run of points from `start` up to `end`.
        start = 0
        depth = 0
        cell_ends[0] = sorted_xy.shape[1]
        while depth >= 0:
            end = cell_ends[depth]
            share = 1 / (end - start)
            mean_x = (running_sums[end, 0] - running_sums[start, 0]) * share
            mean_y = (running_sums[end, 1] - running_sums[start, 1]) * share
            mean_square = (running_sums[end, 2] - running_sums[start, 2]) * share
            variance = mean_square - mean_x * mean_x - mean_y * mean_y

            gap_x = 0.0
            if mean_x < left:
                gap_x = left - mean_x
            elif mean_x > right:
                gap_x = mean_x - right
            gap_y = 0.0
            if mean_y < top:
                gap_y = top - mean_y
            elif mean_y > bottom:
                gap_y = mean_y - bottom
            squared_distance = gap_x * gap_x + gap_y * gap_y

            if end - start > 1 and variance > _MAX_VARIANCE_SHARE * (squared_distance + _SMOOTHING):
                # The cell is too wide for its distance, so we go on with its first half.
                depth += 1
                cell_ends[depth] = (start + end) >> 1
                continue

            cell_x = np.float32(mean_x)
            cell_y = np.float32(mean_y)
            mass = np.float32(end - start)
            # This loop also runs over the unused lanes, since a fixed length makes it one vector loop.
            for lane in range(_BATCH_SIZE):
                dx = batch[_X + lane] - cell_x
                dy = batch[_Y + lane] - cell_y
                similarity = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
                batch[_FORCE_X + lane] += mass * similarity * similarity * dx
                batch[_FORCE_Y + lane] += mass * similarity * similarity * dy
                batch[_SIMILARITY + lane] += mass * similarity
            # What is left of the enclosing cell comes next.
            start = end
            depth -= 1

        for lane in range(n_points):
            point = order[first + lane]
            out[0, point] = batch[_FORCE_X + lane]
            out[1, point] = batch[_FORCE_Y + lane]
            out[2, point] = batch[_SIMILARITY + lane]
