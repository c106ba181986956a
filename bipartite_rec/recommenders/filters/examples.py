"""What coefficients are fitted on: the terms of held-out links, and of a sample of their rivals."""

from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import CSR, UNWEIGHTED
from bipartite_rec.engine.lanes import place
from bipartite_rec.engine.lists import Sources
from bipartite_rec.recommenders.filters.blend import Blend, shapes, traits
from bipartite_rec.recommenders.filters.terms import Terms

_BEST_OF_ROUND = (64, 32, 16, 8)  # the last holds for every further round
_THINNING = 4


class Quiz(NamedTuple):
    """Some sources, in random order, each with links that the graph of `terms` lacks."""

    terms: Terms
    sources: Sources
    held: CSR
    known: CSR  # links that are no rivals

    def part(self, block: slice) -> "Quiz":
        return Quiz(self.terms, self.sources.part(block), self.held.part(block), self.known.part(block))


class Examples(NamedTuple):
    """Columns are each source's rivals, and then the held-out links."""

    shapes: np.ndarray
    traits: np.ndarray
    counts: np.ndarray  # sources x rivals: how many items each stands for
    owners: np.ndarray  # the source of each link
    weights: np.ndarray  # of each link

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        return np.einsum("tn,tn->n", coefficients.T.astype(np.float32) @ self.shapes, self.traits)


def examples_of(pilot: Blend, quiz: Quiz, rng: np.random.Generator) -> Examples:
    """For up to `LANES` sources. The rivals that `pilot` ranks high are all there, the others sampled."""
    terms, sources, held, known = quiz
    blocks = terms.onward(sources)
    rough = pilot.add_up(blocks, sources)
    for linked in (known, held):
        place(linked._replace(data=UNWEIGHTED), rough, -np.inf)
    rivals, counts = sample_rivals(rough.T[: held.n_rows], rng)
    owners = np.arange(held.n_rows).repeat(held.row_lengths)
    items = np.concatenate([rivals.ravel(), held.indices])
    lanes = np.concatenate([np.arange(held.n_rows).repeat(rivals.shape[1]), owners])
    values = blocks.reshape(len(blocks), -1).take(items * blocks.shape[2] + lanes, axis=1)
    bent = shapes(values * terms.lifts.take(items, axis=1), pilot.recipe.scales)
    cases = traits(terms, bent, pilot.item_sizes[items], pilot.user_traits(sources)[:, lanes])
    # The weights lie halfway between counting sources and counting links.
    return Examples(bent, cases, counts, owners, held.row_lengths[owners] ** -0.5)


def sample_rivals(scores: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each row's best items, then the best of a random quarter of the rest, and so on.

    Returns the items, and how many each stands for: none, if its score is -inf. Each row draws for
    itself, so that some row meets every item: one that none met could rise to the top unnoticed.
    """
    (height, items), stride, rivals, counts = scores.shape, 1, [], []
    firsts = np.zeros((height, 1), np.intp)  # what is left of a row is every `stride`-th item from here
    for size in chain(_BEST_OF_ROUND, repeat(_BEST_OF_ROUND[-1])):
        left = np.full((height, -(-scores.shape[1] // _THINNING) * _THINNING), -np.inf, np.float32)
        left[:, : scores.shape[1]] = scores
        best = np.argpartition(left, max(left.shape[1] - size, 0), axis=1)[:, -size:]
        rivals.append((firsts + stride * best).clip(max=items - 1))
        counts.append(np.float32(stride) * np.isfinite(np.take_along_axis(left, best, axis=1)))
        if left.shape[1] <= size:
            break
        np.put_along_axis(left, best, -np.inf, axis=1)
        drawn = rng.integers(0, _THINNING, (height,))
        scores = left.reshape(height, -1, _THINNING)[np.arange(height), :, drawn]
        firsts, stride = firsts + stride * drawn[:, None], stride * _THINNING
    return np.hstack(rivals), np.hstack(counts)
