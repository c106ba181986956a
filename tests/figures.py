"""Data to draw, and what must hold of every figure."""

from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection
from matplotlib.patches import PathPatch
from matplotlib.text import Text
from scipy import sparse

import bipartite_rec as br

AWKWARD = [
    "$5 or $10",
    "<script>alert(1)</script>",
    '"Léon" & l\'été',
    r"50% \alpha_x^{2}",
    "<!-- <b>&amp;",
]


@cache
def movies():
    return br.Biadjacency.read(Path(__file__).parents[1] / "data" / "movielens-small", min_rating=3)


@cache
def movie_groups():
    return br.leiden(movies())


@cache
def planted():
    """Four communities, and more nodes than are drawn one by one."""
    return br.datasets.planted(300, 300, 5000, communities=4, mixing=0.15)


def awkward():
    """A small graph whose titles are markup in one language or another."""
    pairs = [(user, item) for user in range(8) for item in range(5) if (user + item) % 3]
    frame = pd.DataFrame(pairs, columns=["user", "item"])
    return br.from_frame(frame, titles=dict(enumerate(AWKWARD)))


def islands(*shapes):
    """Components of the given numbers of users and items, and two items without links."""
    rng = np.random.default_rng(0)
    blocks = [rng.random(shape) < max(0.15, 3 / shape[0]) for shape in shapes]
    return br.Biadjacency.from_scipy(sparse.block_diag([*blocks, sparse.coo_array((1, 2))]))


ODD = {
    "one link": [[1]],
    "no links": np.zeros((2, 3)),
    "many nodes without links": np.zeros((200, 300)),
    "one user": np.ones((1, 300)),
    "one item": np.ones((300, 1)),
    "complete": np.ones((4, 150)),
    "pairs": np.eye(140),
}


def texts(ax):
    return [text.get_text() for text in ax.texts]


def wording(ax):
    return " ".join(texts(ax))


def column(layout="constrained"):
    """The Axes of a figure as wide as a journal's column."""
    return plt.subplots(figsize=(3.4, 2.8), layout=layout)[1]


def smallest_type(ax):
    ax.figure.draw_without_rendering()
    own = ax.findobj(Text) if ax.xaxis.get_visible() else ax.texts
    return min(text.get_fontsize() for text in own if text.get_text() and text.get_visible())


def territories(ax):
    return [patch for patch in ax.patches if isinstance(patch, PathPatch)]


def segments(ax):
    """The lines that stand for links, and their widths."""
    found = [c for c in ax.collections if hasattr(c, "get_segments") and c.get_zorder() in (2, 2.5, 3)]
    widths = [np.resize(c.get_linewidth(), len(c.get_segments())) for c in found]
    return [line for c in found for line in c.get_segments()], np.concatenate(widths)


def marks(ax):
    """The position and color of each node's marker."""
    found = [c for c in ax.collections if isinstance(c, PathCollection) and c.get_zorder() in (4, 5)]
    colors = [np.broadcast_to(c.get_facecolor(), (len(c.get_offsets()), 4)) for c in found]
    return np.vstack([c.get_offsets() for c in found]), np.vstack(colors)


def assert_clean(ax):
    """No text meets another or leaves its Axes, as Matplotlib measures it."""
    ax.figure.draw_without_rendering()
    boxes = np.array([text.get_window_extent().extents for text in ax.texts])
    outside = ((boxes[:, :2] < ax.bbox.min - 0.5) | (boxes[:, 2:] > ax.bbox.max + 0.5)).any(axis=1)
    assert not [texts(ax)[i] for i in np.flatnonzero(outside)]
    assert (ax.bbox.min >= 0).all() and (ax.bbox.max <= ax.figure.bbox.max).all()
    shared = np.minimum(boxes[:, None, 2:], boxes[:, 2:]) - np.maximum(boxes[:, None, :2], boxes[:, :2])
    meeting = np.argwhere(np.triu((shared > 1e-6).all(axis=2), 1))
    assert not [(texts(ax)[i], texts(ax)[j]) for i, j in meeting]
