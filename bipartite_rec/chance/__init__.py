"""Shuffled graphs, and the test against them."""

from bipartite_rec.chance.shuffles import randomize
from bipartite_rec.chance.monte_carlo import Significance

__all__ = ["Significance", "randomize"]
