"""Shuffled graphs, and the test against them."""

from bipartite_rec.chance.monte_carlo import Significance
from bipartite_rec.chance.shuffles import randomize

__all__ = ["Significance", "randomize"]
