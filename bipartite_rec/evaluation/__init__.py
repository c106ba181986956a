"""Hold links out, and measure how well models find them again."""

from bipartite_rec.evaluation.cross_validation import cross_validate
from bipartite_rec.evaluation.experiment import evaluate
from bipartite_rec.evaluation.result import Evaluation
from bipartite_rec.evaluation.splits import split
from bipartite_rec.evaluation.tuning import tune

__all__ = ["Evaluation", "cross_validate", "evaluate", "split", "tune"]
