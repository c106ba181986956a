"""Fit a graph filter's coefficients so that held-out links rank high."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.csr import Rows
from bipartite_rec.engine.lanes import place
from bipartite_rec.engine.lists import Sources, lane_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.progress import Progress
from bipartite_rec.recommenders.filters.basis import Filter, traits
from bipartite_rec.recommenders.filters.chebyshev import rank_costs

_NEAREST = 200  # rivals that count for themselves
_RIVALS = 256  # the others each stand for a stretch of the list
_SHARPNESS = 8.0
_HALF_LOST = 15.0  # the rank at which a link has lost half of its worth to a short list
_BROWSABLE = 2000  # items; the order of the whole list counts less the further a catalog is beyond this
_RIDGE = 20.0
_STEPS = 40
_LABEL = "Fitting the filter"


class Examples(NamedTuple):
    """Some users' held-out links and their rivals. Columns are users x `_RIVALS`, and then the links."""

    terms: np.ndarray
    traits: np.ndarray
    counts: np.ndarray  # users x _RIVALS: how many items each rival stands for
    users: np.ndarray  # of each link
    weights: np.ndarray  # of each link
    items: int


def examples_of(pilot: Filter, held: Rows, users: np.ndarray, rng: np.random.Generator) -> list[Examples]:
    """Work out the terms for the `held` links of `users`, and for the rivals that `pilot` ranks high."""
    links = pilot.basis.links
    sources = Sources(links.by_user.take(users), users, links.user_degrees[users])
    held, draws = held.take(users), rng.random((len(users), _RIVALS))

    def gather(_: None, block: slice) -> Examples:
        return _examples(pilot, sources.part(block), held.part(block), draws[block])

    return map_blocks(gather, None, lane_blocks(len(users)), label="Scoring held-out links")


def _examples(pilot: Filter, sources: Sources, held: Rows, draws: np.ndarray) -> Examples:
    basis, rough, everyone = pilot.basis, pilot.score_lanes(sources), np.arange(held.height)
    for linked in (sources.links, held):
        place(linked, rough, -np.inf)
    rivals, counts = _rivals(np.ascontiguousarray(rough.T[: held.height]), draws)
    owners = everyone.repeat(held.lengths)
    items = np.concatenate([rivals.ravel(), held.columns])
    lanes = np.concatenate([everyone.repeat(_RIVALS), owners])
    cells = items * rough.shape[1] + lanes
    terms = np.stack([block.take(cells) for block in basis.terms(sources)])
    return Examples(
        terms * basis.term_scales[:, items],
        traits(basis.item_sizes[items], basis.user_sizes(sources.degrees)[lanes]),
        counts,
        owners,
        held.lengths[owners] ** -0.5,  # halfway between counting users and counting links
        len(rough),
    )


def _rivals(rough: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each user's best items by `rough`, then a random one from each of ever longer stretches."""
    candidates = np.isfinite(rough).sum(axis=1, keepdims=True)
    places = np.arange(_RIVALS + 1)
    stretched = _NEAREST * (candidates / _NEAREST) ** ((places - _NEAREST).clip(0) / (_RIVALS - _NEAREST))
    edges = np.where(places > _NEAREST, np.maximum(places, stretched.round()), places).clip(max=candidates)
    counts = np.diff(edges)
    picks = (edges[:, :-1] + draws * counts).astype(np.intp)
    return np.take_along_axis(np.argsort(-rough), picks, axis=1), counts.astype(np.float32)


def cost_per_place(items: int) -> float:
    """What each place down the list costs a link, beside the loss of its worth to a short list."""
    return min(1, _BROWSABLE / items) / items


def rank_loss(coefficients: np.ndarray, examples: Examples) -> tuple[float, np.ndarray]:
    """The weighted cost of the links' ranks, and its gradient by `coefficients`."""
    terms, trait_rows, counts, users, weights, items = examples
    scores = np.einsum("tn,tn->n", coefficients.T.astype(np.float32) @ terms, trait_rows)
    # Scores have a long tail, so a lead is measured as a ratio at the top and as a difference near zero.
    eased = np.float32(_SHARPNESS) * np.arcsinh(scores)
    by_score = np.zeros_like(scores)
    cost = rank_costs(eased, counts, users, weights, _HALF_LOST, cost_per_place(items), by_score)
    by_score *= np.float32(_SHARPNESS) / np.sqrt(1 + scores * scores)
    return cost, (terms @ (trait_rows * by_score).T).astype(float)


def fit_coefficients(examples: list[Examples], start: np.ndarray) -> np.ndarray:
    """The coefficients with the least `rank_loss`, held closer to `start` the fewer the examples are."""
    from scipy.optimize import minimize

    moments = map_blocks(_second_moments, None, examples, label=_LABEL)
    of_terms, of_traits = (np.mean(side, axis=0) for side in zip(*moments, strict=True))
    deviation = np.sqrt(np.sum(start * (of_terms @ start @ of_traits)))
    if not deviation:  # no walk leads anywhere
        return start
    # The terms are much alike: the search runs along axes in which they are uncorrelated.
    left, right = _whitening(of_terms), _whitening(of_traits)
    total = sum(part.weights.sum() for part in examples)

    def coefficients(change: np.ndarray) -> np.ndarray:
        return start / deviation + left @ change.reshape(start.shape) @ right.T

    def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
        costs, gradients = zip(
            *map_blocks(rank_loss, coefficients(change), examples, label=_LABEL), strict=True
        )
        gradient = (left.T @ sum(gradients) @ right).ravel() + 2 * _RIDGE * change
        bar.advance()
        return (sum(costs) + _RIDGE * change @ change) / total, gradient / total

    with Progress(_LABEL, _STEPS) as bar:
        options = {"maxfun": _STEPS - 1, "maxcor": 20, "ftol": 1e-6}
        return coefficients(
            minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x
        )


def _second_moments(_: None, examples: Examples) -> list[np.ndarray]:
    real = np.concatenate([examples.counts.ravel() > 0, np.ones(len(examples.users), bool)])
    sides = (rows.compress(real, axis=1).astype(float) for rows in (examples.terms, examples.traits))
    return [rows @ rows.T / rows.shape[1] for rows in sides]


def _whitening(moments: np.ndarray) -> np.ndarray:
    sizes = np.sqrt(moments.diagonal())[:, None]
    # A row that is only rounding error here may be more on the whole graph: leave it out.
    scales = np.divide(1, sizes, out=np.zeros_like(sizes), where=sizes > 1e-5 * sizes.max())
    values, axes = np.linalg.eigh(moments * scales * scales.T)
    return scales * axes / np.sqrt(values + 1e-4)
