"""Lists for which each source has candidates of its own, or may get the items that it already has.

The quick routes to a list skip the source's own items, and know only one set of candidates for all. So here
we work out every score of a block of sources, and rank those that are left.
"""

from typing import Any

import numpy as np

from bipartite_rec.engine.csr import CSR
from bipartite_rec.engine.lanes import new_block
from bipartite_rec.engine.lists import Lists, Query, lane_blocks, lists_of_block
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.recommenders.scorer import Scorer

# The candidates are a mask of the items for all sources, a row of items for each source, or None for all.
Candidates = np.ndarray | CSR | None


def lists_from_every_score(scorer: Scorer, query: Query, candidates: Candidates, executor: Any) -> Lists:
    """Answer a query whose `exclude` need not hold the sources' own items. Probe links must be candidates."""
    blocks = lane_blocks(len(query.sources.users))
    parts = map_blocks(_rank_block, (scorer, query, candidates), blocks, label="Ranking", executor=executor)
    return Lists.concatenate(parts)


def _rank_block(job: tuple[Scorer, Query, Candidates], block: slice) -> Lists:
    scorer, whole_query, candidates = job
    query = whole_query.part(block)
    # To the engine, -inf marks an item to leave out, but as a model's score it only comes last.
    scores = np.maximum(scorer.scores(query.sources), np.finfo(np.float32).min)
    if isinstance(candidates, CSR):
        is_candidate = candidates.part(block).to_scipy(scores.shape[1]).toarray() > 0
        scores[~is_candidate] = -np.inf
    elif candidates is not None:
        scores[:, ~candidates] = -np.inf
    lanes = new_block(scores.shape[1])
    lanes[:, : len(scores)] = scores.T
    return lists_of_block(lanes, query)
