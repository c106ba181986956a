"""The fixed degree sequence model (FDSM): p-values from random graphs with exactly the real degrees.

Markov chains of curveball trades draw S such graphs. If a pair of items shares at least as many users as it
really does in R of them, its exceedances, then its p-value is (1 + R) / (1 + S).
"""

import math
from typing import NamedTuple

import numpy as np

from bipartite_rec.chance.curveball import Chain, chain_of, trade
from bipartite_rec.engine.csr import Links, indptr_of
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.progress import progress_bar
from bipartite_rec.projection.backbones.pair_tests import (
    Criterion,
    Pairs,
    TestedPairs,
    max_linked_pairs,
    run_pair_test,
)

_MAX_STEPS = 2e11
_MIN_SAMPLES = 1000
# On a small graph we draw more samples than the threshold needs, within both of these limits.
_MAX_CHEAP_STEPS = 5e8
_MAX_CHEAP_SAMPLES = 40_000
# Ctrl-C is heard only between two calls of a kernel, so a call takes about this many steps.
_STEPS_PER_CALL = 5e7
# The smallest p-value that the samples can show is this many times smaller than the threshold.
_RESOLUTION = 4
# The number of chains is fixed, so that the number of threads changes no result.
_N_CHAINS = 8
# Between two samples, a chain makes this many trades for each user who has links.
_TRADES_PER_USER = 2
# Before its first sample, a chain makes the trades of this many samples.
_BURN_IN_SAMPLES = 20


def fdsm(links: Links, criterion: Criterion, seed: int) -> TestedPairs:
    """Test the pairs against the FDSM, in rounds of samples, until the p-values are fine enough to judge.

    The threshold of "fdr" rises with the number of edges that pass, so a graph with many needs few samples.
    """
    max_pairs = max_linked_pairs(links, criterion)
    sample_steps = _steps_per_sample(links, max_pairs)
    cheap_samples = min(_MAX_CHEAP_SAMPLES, int(_MAX_CHEAP_STEPS / sample_steps))
    target_samples = max(_MIN_SAMPLES, cheap_samples, _samples_needed(criterion, max_pairs))
    _require_affordable(target_samples, sample_steps, criterion)

    pairs = _linked_pairs(links, criterion)
    sampler = _Sampler(links, pairs, seed, samples_per_call=max(1, int(_STEPS_PER_CALL / sample_steps)))
    while True:
        exceedances = sampler.sample_up_to(target_samples)
        p_values = (1 + exceedances) / (1 + sampler.n_samples)
        # Without the added 1, the p-values show how many pairs could pass with more samples.
        n_promising = int(criterion.is_significant(exceedances / sampler.n_samples).sum())
        if not n_promising:
            break
        n_significant = criterion.is_significant(p_values).sum()
        if sampler.n_samples >= _samples_needed(criterion, n_significant):
            break
        doubled_samples = min(2 * target_samples, _samples_needed(criterion, 1))
        target_samples = max(_samples_needed(criterion, n_promising), doubled_samples)
        _require_affordable(target_samples, sample_steps, criterion)
    return TestedPairs(pairs, p_values)


def _steps_per_sample(links: Links, n_pairs: int) -> float:
    """Estimate the steps that it takes to draw one graph and to compare all `n_pairs` pairs in it.

    There is a term for each part of `_count_exceedances`. The plain numbers weigh the parts' costs.
    """
    degrees = links.user_degrees[links.user_degrees > 0]
    squared_degrees = degrees @ degrees
    n_trades = _TRADES_PER_USER * len(degrees)
    trading = 3 * n_trades * (10 + degrees.mean() + squared_degrees / degrees.sum())
    counting = squared_degrees / 2
    clearing = len(links.item_degrees) ** 2 / 16
    comparing = 2 * n_pairs
    return trading + counting + clearing + comparing


def _samples_needed(criterion: Criterion, n_significant: int) -> int:
    """Return how many samples resolve the threshold that holds if `n_significant` pairs pass."""
    rank = max(n_significant, 1) if criterion.correction == "fdr" else 1
    # These bounds keep the number finite, however small alpha is.
    threshold = max(criterion.threshold(rank), 1e-300)
    return math.ceil(min(_RESOLUTION / threshold, 1e300))


def _require_affordable(n_samples: int, sample_steps: float, criterion: Criterion) -> None:
    """Refuse to draw samples that would take over `_MAX_STEPS`."""
    if n_samples * sample_steps <= _MAX_STEPS:
        return
    advice: list[str | Argument] = [Argument("model", "sdsm")]
    # A milder criterion helps only if the graph allows the smallest number of samples.
    if _MIN_SAMPLES * sample_steps <= _MAX_STEPS:
        if criterion.correction:
            advice += [", or ", Argument("correction", None)]
        else:
            advice += [", or a larger ", Argument("alpha", bare=True)]
    raise DataError(
        Argument("model", "fdsm"),
        f" would need {n_samples:,} samples or more for ",
        Argument("alpha", criterion.alpha),
        " and ",
        Argument("correction", criterion.correction),
        f", over the limit of {int(_MAX_STEPS / sample_steps):,} for this graph. Use ",
        *advice,
        ".",
    )


def _linked_pairs(links: Links, criterion: Criterion) -> Pairs:
    """Return all pairs that share a user, with the later item as the source, sorted by that source."""
    # A p-value of 0 keeps every pair.
    pairs, _ = run_pair_test(links, lambda pairs: np.zeros(len(pairs.shared)), criterion)
    earlier_items, later_items = np.sort([pairs.sources, pairs.targets], axis=0)
    return Pairs(later_items, earlier_items, pairs.shared).select(np.argsort(later_items, kind="stable"))


class _ObservedGraph(NamedTuple):
    """What the samples are compared with: the linked pairs of items, each listed under its later item."""

    pair_indptr: np.ndarray  # Where the pairs of each item begin.
    earlier_items: np.ndarray
    shared: np.ndarray  # The number of users that each pair really shares.
    item_indptr: np.ndarray  # Where each item's users begin in the transposed matrix, in any sample.


class _Sampler:
    """Markov chains of graphs. Each has its own random numbers, and its own exceedances of each pair."""

    def __init__(self, links: Links, pairs: Pairs, seed: int, samples_per_call: int) -> None:
        n_items = links.by_item.n_rows
        self._chains = [chain_of(links.by_user, n_items) for _ in range(_N_CHAINS)]
        self._rngs = np.random.default_rng(seed).spawn(_N_CHAINS)
        self._trades_per_sample = _TRADES_PER_USER * int(np.count_nonzero(links.user_degrees))
        self._samples_per_call = samples_per_call
        pair_indptr = indptr_of(np.bincount(pairs.sources, minlength=n_items))
        self._observed = _ObservedGraph(pair_indptr, pairs.targets, pairs.shared, links.by_item.indptr)
        self._exceedances = np.zeros((_N_CHAINS, len(pairs.shared)), np.uint32)
        self.n_samples = 0

    def sample_up_to(self, target_samples: int) -> np.ndarray:
        """Go on until there are `target_samples` or a few more, and return each pair's exceedances in all."""
        label = "Sampling graphs"
        burn_in_calls = 0 if self.n_samples else _BURN_IN_SAMPLES
        samples_per_chain = math.ceil((target_samples - self.n_samples) / _N_CHAINS)
        samples_remaining = range(samples_per_chain, 0, -self._samples_per_call)
        with progress_bar(label, burn_in_calls + len(samples_remaining)) as bar:
            for _ in range(burn_in_calls):
                map_blocks(self._burn_in, None, range(_N_CHAINS), label=label)
                bar.update()
            for remaining in samples_remaining:
                n_samples = min(self._samples_per_call, remaining)
                map_blocks(self._sample, n_samples, range(_N_CHAINS), label=label)
                bar.update()
        self.n_samples += samples_per_chain * _N_CHAINS
        return self._exceedances.sum(axis=0, dtype=np.int64)

    def _burn_in(self, _: None, chain: int) -> None:
        """Make the trades of one sample in one chain, and count nothing."""
        trade(self._chains[chain], self._trades_per_sample, self._rngs[chain])

    def _sample(self, n_samples: int, chain: int) -> None:
        """Draw `n_samples` graphs from one chain."""
        _count_exceedances(
            self._chains[chain],
            self._trades_per_sample,
            n_samples,
            self._rngs[chain],
            self._observed,
            self._exceedances[chain],
        )


@kernel
def _count_exceedances(
    chain: Chain,
    trades_per_sample: int,
    n_samples: int,
    rng: np.random.Generator,
    observed: _ObservedGraph,
    exceedances: np.ndarray,
) -> None:
    """Draw `n_samples` graphs from the chain, and add them to the `exceedances` of each pair."""
    user_indptr, user_items, entry_users, n_items, _, _ = chain
    item_indptr = observed.item_indptr
    item_users = np.empty(len(user_items), np.uint32)
    shared_counts = np.zeros(n_items, np.uint32)
    for _ in range(n_samples):
        trade(chain, trades_per_sample, rng)

        # We transpose the sample, to get the users of each item.
        item_ends = item_indptr.copy()
        for entry in range(len(user_items)):
            item_users[item_ends[user_items[entry]]] = entry_users[entry]
            item_ends[user_items[entry]] += 1

        # The users' rows are written anew, item by item, so at each item they hold just the earlier ones.
        user_ends = user_indptr.copy()
        for item in range(n_items):
            for link in range(item_indptr[item], item_indptr[item + 1]):
                user = item_users[link]
                for entry in range(user_indptr[user], user_ends[user]):
                    shared_counts[user_items[entry]] += 1
                user_items[user_ends[user]] = item
                user_ends[user] += 1
            for pair in range(observed.pair_indptr[item], observed.pair_indptr[item + 1]):
                exceedances[pair] += shared_counts[observed.earlier_items[pair]] >= observed.shared[pair]
            for earlier_item in range(item):
                shared_counts[earlier_item] = 0
