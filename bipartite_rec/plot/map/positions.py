"""Where a map's discs go on a sheet: from the links and the discs' sizes, and from nothing else."""

import numpy as np

from bipartite_rec.maps.embedding import MOST_FOR_STRESS
from bipartite_rec.plot.drawing.canvas import Box, Size
from bipartite_rec.plot.drawing.placement import fit, inset, separate

_INKED = 0.075  # the share of a map that its discs cover
_ROOM_TO_NAME = 40  # the largest discs, which will want labels


def nominal_box(size: Size) -> Box:
    """What a usual header and key leave of a sheet. The actual ones depend on the colors."""
    return Box(0, 0, size[0] - 12, max(size[1] - (75 if size[0] < 400 else 58), 0.4 * size[1]))


def largest_radius(relative: np.ndarray, box: Box) -> float:
    area = box.width * box.height
    return float(min(np.sqrt(_INKED * area / (np.pi * relative @ relative)), 11, np.sqrt(area) / 32))


def spaced(xy: np.ndarray, radii: np.ndarray, box: Box) -> np.ndarray:
    """Fill `box` with the points, and leave room around each disc."""
    if len(xy) > MOST_FOR_STRESS:
        xy = _evened(xy)
    pitch = np.sqrt(box.width * box.height / len(radii))
    inner = inset(
        box, max(0.03 * box.width, min(0.5 * pitch, 45)), max(0.04 * box.height, min(0.45 * pitch, 38))
    )
    room = radii + min(0.1 * pitch, 14)
    room[np.argsort(-radii, kind="stable")[:_ROOM_TO_NAME]] += 0.1 * min(pitch, 25)
    return separate(fit(xy, inner, stretch=1.7), room, inset(box, 0.01 * box.width, 0.01 * box.width))


def _evened(xy: np.ndarray) -> np.ndarray:
    """Turn the points to fill a wide rectangle best, and draw in those that stray."""
    turns = np.exp(1j * np.linspace(0, np.pi / 2, 18, endpoint=False))[:, None] * (xy @ [1, 1j])
    spans = [np.diff(np.quantile(part, [0.01, 0.99], axis=1), axis=0)[0] for part in (turns.real, turns.imag)]
    best = (spans[0] * spans[1]).argmin()
    xy = np.column_stack([turns[best].real, turns[best].imag])
    xy = xy if spans[0][best] >= spans[1][best] else xy[:, ::-1]
    low, high = np.quantile(xy, [0.02, 0.98], axis=0)
    inner, slack = np.clip(xy, low, high), 0.08 * (high - low) + 1e-9
    xy = inner + slack * np.tanh((xy - inner) / slack)
    ranks = xy.argsort(axis=0).argsort(axis=0) / len(xy)
    # Up and down, a point is ranked among those near it from left to right, which fills the corners.
    order = np.argsort(ranks[:, 1])
    strips = np.exp(-(((ranks[order, :1] - np.linspace(0, 1, 21)) / 0.1) ** 2) / 2)
    ranks[order, 1] = (strips * strips.cumsum(axis=0) / strips.sum(axis=0)).sum(axis=1) / strips.sum(axis=1)
    return (xy + (ranks - 0.5) * np.sqrt(12) * xy.std(axis=0)) / 2
