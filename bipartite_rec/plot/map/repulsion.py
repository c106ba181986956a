"""The all-pairs loops of a layout."""

import numpy as np

from bipartite_rec.engine.jit import kernel


@kernel
def repel(x: np.ndarray, y: np.ndarray, push_x: np.ndarray, push_y: np.ndarray, nearness: np.ndarray) -> None:
    """Add up t-SNE's repulsion on each point, and its Cauchy nearness to all. The arrays are float32."""
    one = np.float32(1)
    for source in range(len(x)):
        source_x, source_y = x[source], y[source]
        # Each turn writes to its own point, which lets the compiler use vector instructions.
        for point in range(len(x)):
            dx, dy = x[point] - source_x, y[point] - source_y
            near = one / (one + dx * dx + dy * dy)
            nearness[point] += near
            push_x[point] += near * near * dx
            push_y[point] += near * near * dy
