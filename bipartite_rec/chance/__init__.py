"""Null models, which shuffle a graph's links, and the tests of a statistic against such shuffles."""

from bipartite_rec.chance.monte_carlo import Significance
from bipartite_rec.chance.shuffles import randomize

__all__ = ["Significance", "randomize"]
