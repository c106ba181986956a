"""Where a map's discs go on a sheet.

A layout from `maps` has no particular scale. Here it is spread over the sheet, and its discs are pushed
apart. The result depends on the links and the discs' sizes, and on nothing else.
"""

import numpy as np

from bipartite_rec.maps.embedding import MAX_NODES_FOR_STRESS
from bipartite_rec.plot.drawing.canvas import NARROW_WIDTH, Box, Size
from bipartite_rec.plot.drawing.placement import fit_into, inset, separate

# The discs together cover at most this share of a map.
_COVERED_SHARE = 0.075
_MAX_RADIUS = 11
# So many of the largest discs get extra space, since they will want labels.
_N_DISCS_TO_LABEL = 40
_MAX_STRETCH = 1.7


def nominal_box(size: Size) -> Box:
    """Return the space that a usual header and key leave of a sheet.

    The actual header and key depend on the colors, which must have no say in the positions.
    """
    width, height = size
    header_and_key = 75 if width < NARROW_WIDTH else 58
    return Box(0, 0, width - 12, max(height - header_and_key, 0.4 * height))


def largest_radius(relative: np.ndarray, box: Box) -> float:
    """Return the radius of the largest disc in `box`, given each disc's radius `relative` to it."""
    area = box.width * box.height
    area_at_radius_one = np.pi * relative @ relative
    radius = np.sqrt(_COVERED_SHARE * area / area_at_radius_one)
    return float(min(radius, _MAX_RADIUS, np.sqrt(area) / 32))


def spread_out(xy: np.ndarray, radii: np.ndarray, box: Box) -> np.ndarray:
    """Return the points spread over `box`, with some space around each disc."""
    if len(xy) > MAX_NODES_FOR_STRESS:
        xy = _turned_to_fill_rectangle(xy)
        xy = _with_outliers_drawn_in(xy)
        xy = _halfway_to_uniform(xy)
    # On an even grid, the points would lie this far apart.
    spacing = np.sqrt(box.width * box.height / len(radii))
    x_margin = max(0.03 * box.width, min(0.5 * spacing, 45))
    y_margin = max(0.04 * box.height, min(0.45 * spacing, 38))
    xy = fit_into(xy, inset(box, x_margin, y_margin), _MAX_STRETCH)

    padded_radii = radii + min(0.1 * spacing, 14)
    largest = np.argsort(-radii, kind="stable")[:_N_DISCS_TO_LABEL]
    padded_radii[largest] += 0.1 * min(spacing, 25)
    return separate(xy, padded_radii, inset(box, 0.01 * box.width, 0.01 * box.width))


def _turned_to_fill_rectangle(xy: np.ndarray) -> np.ndarray:
    """Turn the points so that the rectangle around nearly all of them is smallest, and wider than high."""
    angles = np.linspace(0, np.pi / 2, 18, endpoint=False)
    # As complex numbers, the points are turned by a multiplication. Each angle gets a row.
    turned = np.exp(1j * angles)[:, None] * (xy @ [1, 1j])
    left, right = np.quantile(turned.real, [0.01, 0.99], axis=1)
    top, bottom = np.quantile(turned.imag, [0.01, 0.99], axis=1)
    widths = right - left
    heights = bottom - top
    best = (widths * heights).argmin()
    xy = np.column_stack([turned[best].real, turned[best].imag])
    return xy if widths[best] >= heights[best] else xy[:, ::-1]


def _with_outliers_drawn_in(xy: np.ndarray) -> np.ndarray:
    """Squeeze the outermost points on each side into a narrow margin around the rest."""
    low, high = np.quantile(xy, [0.02, 0.98], axis=0)
    clipped = np.clip(xy, low, high)
    margin = 0.08 * (high - low) + 1e-9
    return clipped + margin * np.tanh((xy - clipped) / margin)


def _halfway_to_uniform(xy: np.ndarray) -> np.ndarray:
    """Move each point halfway to where its ranks along x and y would put it in an evenly filled rectangle."""
    ranks = xy.argsort(axis=0).argsort(axis=0) / len(xy)
    # Along y, a point is ranked only among the points that have about its x, which fills the corners.
    # For that, each point belongs to several overlapping vertical strips, with Gaussian weights.
    by_y = np.argsort(ranks[:, 1])
    strip_centers = np.linspace(0, 1, 21)
    weights = np.exp(-(((ranks[by_y, :1] - strip_centers) / 0.1) ** 2) / 2)
    weighted_ranks_in_strips = weights * weights.cumsum(axis=0) / weights.sum(axis=0)
    ranks[by_y, 1] = weighted_ranks_in_strips.sum(axis=1) / weights.sum(axis=1)
    # A uniform distribution is sqrt(12) standard deviations wide.
    uniform = (ranks - 0.5) * np.sqrt(12) * xy.std(axis=0)
    return (xy + uniform) / 2
