"""t-SNE's two forces, in time near linear in the number of points.

Points that lie close share one Barnes-Hut walk, and each source that the walk finds acts on all of them in
one vector loop. The tree is never built: in a k-d tree's order every cell is a run of points, whose center
and spread come from running sums.
"""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree

from bipartite_rec.engine.jit import lean_kernel

_BATCH = 64  # the points that share a walk, at most
_OPENING = 0.06  # a cell acts as one point if its variance is under this share of its squared distance


class Forces:
    """The pull along symmetric `affinities`, which add up to 1, and the push between all points."""

    def __init__(self, affinities: sparse.csr_array) -> None:
        self._links = (
            affinities.indptr.astype(np.int64),
            affinities.indices.astype(np.uint32),
            affinities.data.astype(np.float32),
        )
        self._order = np.arange(count := affinities.shape[0])
        self._cuts = np.array([0, count])
        while np.diff(self._cuts).max() > _BATCH:
            self._cuts = np.union1d(self._cuts, (self._cuts[:-1] + self._cuts[1:]) // 2)

    def regroup(self, xy: np.ndarray) -> None:
        """Sort the points into cells anew. An old order costs time, but no accuracy."""
        self._order = KDTree(xy.T, leafsize=2).indices

    def at(self, xy: np.ndarray, exaggeration: float) -> np.ndarray:
        """The force on each point. Both arrays are float32, with a row for x and a row for y."""
        pulls, pushes = np.empty_like(xy), np.empty((3, xy.shape[1]), np.float32)
        _pull(*self._links, xy, pulls)
        ordered = xy.take(self._order, axis=1)
        sums = np.zeros((xy.shape[1] + 1, 3))
        sums[1:, :2] = ordered.T
        sums[:, 2] = sums[:, 0] ** 2 + sums[:, 1] ** 2
        scratch = np.zeros(5 * _BATCH, np.float32), np.empty(128, np.int64)
        _push(ordered, np.cumsum(sums, axis=0, out=sums), self._cuts, self._order, *scratch, pushes)
        return exaggeration * pulls + pushes[:2] / np.float32(pushes[2].sum(dtype=float) - xy.shape[1])


@lean_kernel
def _pull(
    starts: np.ndarray, others: np.ndarray, weights: np.ndarray, xy: np.ndarray, out: np.ndarray
) -> None:
    for point in range(len(starts) - 1):
        x, y = xy[0, point], xy[1, point]
        along_x = along_y = np.float32(0)
        for link in range(np.uint64(starts[point]), np.uint64(starts[point + 1])):
            dx, dy = xy[0, others[link]] - x, xy[1, others[link]] - y
            strength = weights[link] / (np.float32(1) + dx * dx + dy * dy)
            along_x += strength * dx
            along_y += strength * dy
        out[0, point], out[1, point] = along_x, along_y


@lean_kernel
def _push(
    xy: np.ndarray,
    sums: np.ndarray,
    cuts: np.ndarray,
    order: np.ndarray,
    batch: np.ndarray,
    waiting: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the push on each point, and its nearness to all, itself included.

    `batch` holds five rows end to end (x, y and the three results), so the compiler sees that they are apart.
    """
    for number in range(len(cuts) - 1):
        first, count = cuts[number], cuts[number + 1] - cuts[number]
        left = top = np.float32(np.inf)
        right = bottom = -left
        for p in range(count):
            x, y = xy[0, first + p], xy[1, first + p]
            batch[p], batch[_BATCH + p] = x, y
            batch[2 * _BATCH + p] = batch[3 * _BATCH + p] = batch[4 * _BATCH + p] = 0
            left, right = x if x < left else left, x if x > right else right
            top, bottom = y if y < top else top, y if y > bottom else bottom
        start, depth = 0, 0
        waiting[0] = xy.shape[1]
        while depth >= 0:
            end = waiting[depth]
            share = 1 / (end - start)
            mean_x, mean_y = (sums[end, 0] - sums[start, 0]) * share, (sums[end, 1] - sums[start, 1]) * share
            variance = (sums[end, 2] - sums[start, 2]) * share - mean_x * mean_x - mean_y * mean_y
            gap_x = left - mean_x if mean_x < left else mean_x - right if mean_x > right else 0.0
            gap_y = top - mean_y if mean_y < top else mean_y - bottom if mean_y > bottom else 0.0
            # The force is smooth within a unit, so a cell much smaller than that may be near, too.
            if end - start > 1 and variance > _OPENING * (gap_x * gap_x + gap_y * gap_y + 0.3):
                depth += 1
                waiting[depth] = (start + end) >> 1
                continue
            x, y, mass = np.float32(mean_x), np.float32(mean_y), np.float32(end - start)
            for p in range(_BATCH):
                dx, dy = batch[p] - x, batch[_BATCH + p] - y
                near = np.float32(1) / (np.float32(1) + dx * dx + dy * dy)
                batch[2 * _BATCH + p] += mass * near * near * dx
                batch[3 * _BATCH + p] += mass * near * near * dy
                batch[4 * _BATCH + p] += mass * near
            start, depth = end, depth - 1
        for p in range(count):
            for row in range(3):
                out[row, order[first + p]] = batch[(2 + row) * _BATCH + p]
