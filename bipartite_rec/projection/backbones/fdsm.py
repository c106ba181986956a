"""The fixed degree sequence model: p-values from random graphs with exactly the same degrees."""

import math
from typing import NamedTuple

import numpy as np

from bipartite_rec.chance.curveball import Chain, chain_of, trade
from bipartite_rec.engine.csr import Links, indptr_of
from bipartite_rec.engine.jit import kernel
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.errors import Argument, DataError
from bipartite_rec.progress import progress_bar
from bipartite_rec.projection.backbones.corrections import Criterion
from bipartite_rec.projection.backbones.null_models import Pairs, Tested, most_pairs, tested_pairs

_MOST_STEPS, _CHEAP_STEPS, _STEPS_A_CALL = 2e11, 5e8, 5e7
_FEWEST_SAMPLES, _CHEAP_SAMPLES = 1000, 40_000
_RESOLUTION = 4  # the least p-value that the samples can show is this far under the bar
_CHAINS = 8  # fixed, so that the number of threads changes no result
_TRADES_A_ROW, _BURN_IN = 2, 20  # between two samples; and the samples' worth of trades before the first


def fdsm(links: Links, criterion: Criterion, seed: int) -> Tested:
    """Sample until the p-values, (1 + samples that share as much) / (1 + samples), are fine enough to judge.

    The bar of "fdr" rises with the number of edges that pass, so a graph with many needs few samples.
    """
    lengths = links.user_degrees[links.user_degrees > 0]
    trading = 3 * _TRADES_A_ROW * len(lengths) * (10 + lengths.mean() + lengths @ lengths / lengths.sum())
    linked = most_pairs(links, criterion)
    steps = trading + lengths @ lengths / 2 + len(links.item_degrees) ** 2 / 16 + 2 * linked

    def needed(passing: int) -> int:
        rank = max(passing, 1) if criterion.correction == "fdr" else 1
        return math.ceil(min(_RESOLUTION / max(criterion.bar(rank), 1e-300), 1e300))

    wanted = max(_FEWEST_SAMPLES, min(_CHEAP_SAMPLES, int(_CHEAP_STEPS / steps)), needed(linked))
    _require_samples(wanted, steps, criterion)
    pairs, _ = tested_pairs(links, lambda pairs: np.zeros(len(pairs.shared)), criterion)
    earlier, later = np.sort(pairs[:2], axis=0)
    pairs = Pairs(later, earlier, pairs.shared).where(np.argsort(later, kind="stable"))
    sampler = _Sampler(links, pairs, seed, max(1, int(_STEPS_A_CALL / steps)))
    while True:
        reached = sampler.reached_in(wanted)
        p_values = (1 + reached) / (1 + sampler.samples)
        at_best = int(criterion.passed(reached / sampler.samples).sum())
        if not at_best or sampler.samples >= needed(criterion.passed(p_values).sum()):
            return pairs, p_values
        wanted = max(needed(at_best), min(2 * wanted, needed(1)))
        _require_samples(wanted, steps, criterion)


def _require_samples(samples: int, steps: float, criterion: Criterion) -> None:
    if samples * steps > _MOST_STEPS:
        milder = (
            (", or ", Argument("correction", None))
            if criterion.correction
            else (", or a larger ", Argument("alpha", bare=True))
        )
        raise DataError(
            Argument("model", "fdsm"),
            f" would need {samples:,} samples or more for ",
            Argument("alpha", criterion.alpha),
            " and ",
            Argument("correction", criterion.correction),
            f", over the limit of {int(_MOST_STEPS / steps):,} for this graph. Use ",
            Argument("model", "sdsm"),
            *(milder if _FEWEST_SAMPLES * steps <= _MOST_STEPS else ()),
            ".",
        )


class _Watched(NamedTuple):
    """Pairs of columns, listed under the later of the two, and the number of rows that they really share."""

    starts: np.ndarray
    earlier: np.ndarray
    shared: np.ndarray
    column_starts: np.ndarray  # the starts of the transposed matrix


@kernel
def _sample(
    chain: Chain, trades: int, samples: int, rng: np.random.Generator, pairs: _Watched, reached: np.ndarray
) -> None:
    """Draw graphs, and count in `reached` those in which each pair shares as many rows as it really does."""
    starts, columns, owners, width = chain
    column_starts = pairs.column_starts
    rows, counts = np.empty(len(columns), np.uint32), np.zeros(width, np.uint32)
    for _ in range(samples):
        trade(chain, trades, rng)
        ends = column_starts.copy()
        for entry in range(len(columns)):
            rows[ends[columns[entry]]] = owners[entry]
            ends[columns[entry]] += 1
        # The rows are written anew column by column, so at each they hold just the earlier ones.
        ends = starts.copy()
        for column in range(width):
            for place in range(column_starts[column], column_starts[column + 1]):
                row = rows[place]
                for entry in range(starts[row], ends[row]):
                    counts[columns[entry]] += 1
                columns[ends[row]] = column
                ends[row] += 1
            for pair in range(pairs.starts[column], pairs.starts[column + 1]):
                reached[pair] += counts[pairs.earlier[pair]] >= pairs.shared[pair]
            for earlier in range(column):
                counts[earlier] = 0


class _Sampler:
    """Markov chains of graphs, each with its own random numbers and its own count for each pair."""

    def __init__(self, links: Links, pairs: Pairs, seed: int, samples_a_call: int) -> None:
        self._chains = [chain_of(links.by_user, links.by_item.n_rows) for _ in range(_CHAINS)]
        self._trades = _TRADES_A_ROW * int(np.count_nonzero(links.user_degrees))
        self._samples_a_call = samples_a_call
        starts = indptr_of(np.bincount(pairs.sources, minlength=links.by_item.n_rows))
        self._pairs = _Watched(starts, pairs[1], pairs.shared, links.by_item.indptr)
        self._reached = np.zeros((_CHAINS, len(pairs.shared)), np.uint32)
        self._rngs = np.random.default_rng(seed).spawn(_CHAINS)
        self.samples = 0

    def reached_in(self, samples: int) -> np.ndarray:
        """Go on to `samples` or a few more, and return in how many each pair shared as much as it does."""
        each = -(-(samples - self.samples) // _CHAINS)
        calls = [0] * (0 if self.samples else _BURN_IN)
        calls += [min(self._samples_a_call, left) for left in range(each, 0, -self._samples_a_call)]
        with progress_bar("Sampling graphs", len(calls)) as bar:
            for count in calls:
                map_blocks(self._advance, count, range(_CHAINS), label="Sampling graphs")
                bar.update()
        self.samples += each * _CHAINS
        return self._reached.sum(axis=0, dtype=np.int64)

    def _advance(self, samples: int, chain: int) -> None:
        """Take `samples` samples; with 0, only trade."""
        if samples:
            _sample(
                self._chains[chain],
                self._trades,
                samples,
                self._rngs[chain],
                self._pairs,
                self._reached[chain],
            )
        else:
            trade(self._chains[chain], self._trades, self._rngs[chain])
