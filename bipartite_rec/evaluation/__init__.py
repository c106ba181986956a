"""Hold links out, and measure how well models find them again."""

from bipartite_rec.evaluation.evaluate import Evaluation, evaluate
from bipartite_rec.evaluation.split import split
from bipartite_rec.evaluation.tune import tune

__all__ = ["Evaluation", "evaluate", "split", "tune"]
