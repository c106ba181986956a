"""Fit the coefficients of a blend, so that held-out links rank high.

A model supplies validation folds: sources, each with some links that the graph lacks. The held-out links are
the positives, and the other items that a source lacks are its negatives. The fit has three stages.

1. Each block of sources becomes `Examples`: the basis functions and context features of its positives, and
   of a sample of its negatives. The negatives that matter are those that a good model ranks high, so a quick
   pilot fit on the first few blocks guides the sample.
2. L-BFGS minimizes `softmax_loss`, which has one minimum, and from there `rank_loss`, which stresses the top
   of the list.
3. The result is checked against the best single term, on examples that took no part in stage 2.

In this module, the *rank* of a positive is the number of negatives that score above it.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from bipartite_rec.engine.buffers import scratch
from bipartite_rec.engine.csr import CSR, UNWEIGHTED
from bipartite_rec.engine.jit import kernel_helper, no_alloc_kernel
from bipartite_rec.engine.lanes import write_lanes
from bipartite_rec.engine.lists import Sources, lane_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.engine.serial_blas import serial_blas
from bipartite_rec.holdout.metrics import is_clear_gain
from bipartite_rec.progress import progress_bar
from bipartite_rec.recommenders.filters.blend import (
    Blend,
    Coefficients,
    basis_functions,
    basis_rows,
    gate_features,
)
from bipartite_rec.recommenders.filters.layout import Layout
from bipartite_rec.recommenders.filters.negatives import sample_negatives
from bipartite_rec.recommenders.filters.terms import Terms

log = logging.getLogger(__name__)

# The pilot is fitted on this many blocks of sources.
_PILOT_BLOCKS = 8
# One block in this many is kept out of the fit, for the final check.
_TEST_BLOCK_STRIDE = 8
# The best single term is chosen on one training block in this many.
_TERM_CHOICE_STRIDE = 7

# The ridge penalties, and the number of times that L-BFGS may evaluate each loss.
_SOFTMAX_RIDGE = 100.0
_RANK_RIDGE = 20.0
_PRIOR_RIDGE = 100.0
_SOFTMAX_EVALUATIONS = 10
_RANK_EVALUATIONS = 20
# `rank_loss` starts best from scores that lie this much further apart than those of `softmax_loss`.
_RANK_START_SCALE = 1.5
# By overfitting the hits of a few validation periods, a free fit can seem to gain up to about 17%.
MIN_GAIN_OVER_PRIOR = 0.25
# Fewer terms are taken if they lose no more than this share of the utility.
_MAX_LOSS_FOR_SPEED = 0.015
_CONTEXT_WHITENING_EPSILON = 0.05
# Whitening looks at one negative in this many.
_WHITENING_NEGATIVE_STRIDE = 101
# A term whose mean at the positives is no more than this keeps the scale 1.
_MIN_SCALE = 1e-12

# At this rank, a link has lost half of its value to a short list.
HALF_VALUE_RANK = 20.0
# The further a catalog is beyond this many items, the less the order of the whole list counts.
_MAX_BROWSABLE_ITEMS = 2000
_PROGRESS_LABEL = "Fitting coefficients"


class ValidationFold(NamedTuple):
    """Some sources, in random order, each with held-out links that the graph of `terms` lacks."""

    terms: Terms
    sources: Sources
    held_out: CSR
    known: CSR  # The items that are no negatives for each source, which must include its own.
    # If not all items compete for every source: some masks of those that do, and each source's mask.
    candidate_masks: np.ndarray | None = None
    mask_of_source: np.ndarray | None = None

    def part(self, block: slice) -> "ValidationFold":
        return self._replace(
            sources=self.sources.part(block),
            held_out=self.held_out.part(block),
            known=self.known.part(block),
            mask_of_source=None if self.mask_of_source is None else self.mask_of_source[block],
        )


class Examples(NamedTuple):
    """The examples of one block of sources.

    Attributes
    ----------
    basis, context_features
        These have a column for each example: first the negatives, source by source, and then the positives.
    negative_counts
        Sources x negatives: the number of items that each sampled negative stands for.
    positive_sources, positive_weights
        The source of each positive, and its weight in the loss.
    """

    basis: np.ndarray
    context_features: np.ndarray
    negative_counts: np.ndarray
    positive_sources: np.ndarray
    positive_weights: np.ndarray

    @property
    def n_negatives(self) -> int:
        return self.negative_counts.size

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        """Return the score of each example under a matrix of coefficients."""
        by_feature = matrix.T.astype(np.float32) @ self.basis
        return np.einsum("cn,cn->n", by_feature, self.context_features)

    def split(self, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores of the negatives, as sources x negatives, and those of the positives."""
        negative_scores = scores[: self.n_negatives].reshape(self.negative_counts.shape)
        return negative_scores, scores[self.n_negatives :]


# A loss takes a score for each example, and returns the cost and its gradient by those scores.
Loss = Callable[[np.ndarray, Examples], tuple[float, np.ndarray]]


def fit_coefficients(
    folds: Iterable[ValidationFold],
    prior: Coefficients,
    whitening_epsilon: float | np.ndarray,
    rng: np.random.Generator,
    *,
    anchor: np.ndarray | None = None,
    cheaper_prior: Coefficients | None = None,
) -> Coefficients:
    """Return the coefficients that do best on `folds`, or `prior` if those hold too little to learn from.

    Parameters
    ----------
    whitening_epsilon
        The smallest difference between basis functions that fitting may magnify, for all or for each.
    anchor
        With this matrix, a free fit or a single term is taken only if it gains `MIN_GAIN_OVER_PRIOR` on a fit
        that stays close to `prior`. Otherwise the result is the mean of the two fits, plus the anchor.
    cheaper_prior
        A prior for only some of the terms. A fit of those is taken if it does about as well.
    """
    with serial_blas():
        pilot, examples = _pilot_and_examples(folds, prior, whitening_epsilon, rng)
        if len(examples) < 2:
            return prior
        train, test = _train_and_test(examples)
        optimizer = _Optimizer(train, whitening_epsilon)
        fitted = pilot._replace(matrix=optimizer.fit_freely(pilot.matrix))
        if anchor is not None:
            start = prior.matrix * _RANK_START_SCALE
            near_prior = optimizer.minimize(rank_loss, start, _PRIOR_RIDGE, _RANK_EVALUATIONS)
            if not _is_far_better(fitted.matrix, near_prior, examples):
                fitted = fitted._replace(matrix=(fitted.matrix + near_prior) / 2 + anchor)

        checked = fall_back_to_best_term(fitted, train[::_TERM_CHOICE_STRIDE], test)
        # The users of one period share its few hits, so a term can seem clearly better by one period's luck.
        if anchor is not None and not _is_far_better(checked.matrix, fitted.matrix, examples):
            checked = fitted
        chosen = checked
        if cheaper_prior is not None:
            chosen = _cheaper_if_as_good(checked, cheaper_prior, examples, whitening_epsilon)
    if chosen is checked and checked is not fitted:
        log.info("One plain term ranks the held-out links better than the fitted sum, so it is used alone.")
    return chosen


def _train_and_test(examples: list[Examples]) -> tuple[list[Examples], list[Examples]]:
    train = examples.copy()
    del train[1::_TEST_BLOCK_STRIDE]
    return train, examples[1::_TEST_BLOCK_STRIDE]


def _cheaper_if_as_good(
    fitted: Coefficients, prior: Coefficients, examples: list[Examples], whitening_epsilon: float | np.ndarray
) -> Coefficients:
    """Fit only the terms of `prior`, and return that fit unless it loses over `_MAX_LOSS_FOR_SPEED`."""
    rows = basis_rows(fitted.layout, prior.layout.terms)
    n_ungated = fitted.matrix.shape[1] - len(fitted.layout.gates)
    reduced = []
    for block in examples:
        basis = block.basis[rows]
        features = np.vstack([block.context_features[:n_ungated], gate_features(prior.layout, basis)])
        reduced.append(block._replace(basis=basis, context_features=features))
    train, _ = _train_and_test(reduced)
    matrix = _Optimizer(train, whitening_epsilon).fit_freely(prior.matrix)
    if _total_utility(matrix, reduced) < _total_utility(fitted.matrix, examples) * (1 - _MAX_LOSS_FOR_SPEED):
        return fitted
    return Coefficients(prior.layout, fitted.scales[rows[: prior.layout.n_terms]], matrix)


def fall_back_to_best_term(fitted: Coefficients, train: list[Examples], test: list[Examples]) -> Coefficients:
    """Return `fitted`, unless the single term that does best on `train` clearly beats it on `test`."""
    n_terms = len(fitted.scales)
    term_utilities = [
        sum(rank_utility(block.basis[term], block).sum() for block in train) for term in range(n_terms)
    ]
    best_term = fitted.layout.terms[np.argmax(term_utilities)]

    by_term = Coefficients.fixed(fitted.layout, {best_term: 1.0})._replace(scales=fitted.scales)
    return by_term if _is_clearly_better(by_term.matrix, fitted.matrix, test) else fitted


def _is_clearly_better(matrix: np.ndarray, other: np.ndarray, examples: list[Examples]) -> bool:
    """Tell whether the sources gain more from `matrix` than from `other`, beyond what chance would give."""
    gains_by_source = []
    for block in examples:
        gains = rank_utility(block.scores(matrix), block) - rank_utility(block.scores(other), block)
        gains_by_source.append(np.bincount(block.positive_sources, gains))
    return is_clear_gain(np.concatenate(gains_by_source))


def _is_far_better(matrix: np.ndarray, other: np.ndarray, examples: list[Examples]) -> bool:
    """Tell whether `matrix` gains `MIN_GAIN_OVER_PRIOR` on `other`, be that significant or not."""
    return _total_utility(matrix, examples) >= _total_utility(other, examples) * (1 + MIN_GAIN_OVER_PRIOR)


def best_matrix_on(
    fold: ValidationFold, fitted: Coefficients, matrices: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Try variations of the fitted matrix in turn, moving on to each that clearly does better on `fold`."""
    if not fold.held_out.n_rows:
        return fitted.matrix
    with serial_blas():
        examples = _examples_by_block(fold, fitted, lane_blocks(fold.held_out.n_rows), rng)
        best = matrices[0]
        for matrix in matrices[1:]:
            if _is_clearly_better(matrix, best, examples):
                best = matrix
        return best


def _total_utility(matrix: np.ndarray, examples: list[Examples]) -> float:
    return sum(rank_utility(block.scores(matrix), block).sum() for block in examples)


# Examples.


def _pilot_and_examples(
    folds: Iterable[ValidationFold],
    prior: Coefficients,
    whitening_epsilon: float | np.ndarray,
    rng: np.random.Generator,
) -> tuple[Coefficients, list[Examples]]:
    """Fit a pilot on the first few blocks, and return it with the examples of all blocks of all folds."""
    pilot = prior
    examples: list[Examples] = []
    for fold in folds:
        if not fold.held_out.n_rows:
            continue
        blocks = lane_blocks(fold.held_out.n_rows)
        if not examples:
            examples = _examples_by_block(fold, prior, blocks[:_PILOT_BLOCKS], rng)
            blocks = blocks[_PILOT_BLOCKS:]
            scales = _rescale_in_place(examples, prior.layout)
            optimizer = _Optimizer(examples, whitening_epsilon)
            matrix = optimizer.minimize(softmax_loss, prior.matrix, _SOFTMAX_RIDGE, _SOFTMAX_EVALUATIONS)
            pilot = Coefficients(prior.layout, scales, matrix)
        examples += _examples_by_block(fold, pilot, blocks, rng)
    return pilot, examples


def _examples_by_block(
    fold: ValidationFold, pilot: Coefficients, blocks: list[slice], rng: np.random.Generator
) -> list[Examples]:
    """Return the examples of each block. Each block has its own generator, so threads change no draw."""

    def run_job(blend: Blend, job: tuple[slice, np.random.Generator]) -> Examples:
        block, block_rng = job
        return _make_examples(blend, fold.part(block), block_rng)

    jobs = list(zip(blocks, rng.spawn(len(blocks)), strict=True))
    return map_blocks(run_job, Blend(fold.terms, pilot), jobs, label="Scoring held-out links")


def _make_examples(pilot: Blend, fold: ValidationFold, rng: np.random.Generator) -> Examples:
    """Return the examples of up to `LANES` sources, with all the negatives that `pilot` ranks high."""
    terms, sources, held_out, known, candidate_masks, mask_of_source = fold
    n_sources = held_out.n_rows
    term_blocks = terms.walk_forward(sources)
    pilot_scores = scratch("pilot scores", term_blocks[0].size, np.float32).reshape(term_blocks[0].shape)
    pilot.add_up(term_blocks, sources, pilot_scores)
    for links in (known, held_out):
        write_lanes(links._replace(data=UNWEIGHTED), pilot_scores, -np.inf)
    if candidate_masks is not None:
        is_candidate = candidate_masks[mask_of_source].T
        np.copyto(pilot_scores[:, :n_sources], -np.inf, where=~is_candidate)
    negatives, negative_counts = sample_negatives(pilot_scores, n_sources, rng)

    negative_sources = np.arange(n_sources).repeat(negatives.shape[1])
    positive_sources = held_out.entry_rows
    items = np.concatenate([negatives.ravel(), held_out.indices])
    lanes = np.concatenate([negative_sources, positive_sources])
    n_terms, _, n_lanes = term_blocks.shape
    arrived = term_blocks.reshape(n_terms, -1).take(items * n_lanes + lanes, axis=1)
    basis = basis_functions(arrived * terms.arrival_factors.take(items, axis=1), pilot.coefficients.scales)
    context_features = pilot.context_features(basis, items, pilot.user_features(sources)[:, lanes])
    # These weights lie halfway between counting every source alike and counting every link alike.
    positive_weights = held_out.row_lengths[positive_sources] ** -0.5
    return Examples(basis, context_features, negative_counts, positive_sources, positive_weights)


def _rescale_in_place(examples: list[Examples], layout: Layout) -> np.ndarray:
    """Change the scales of `examples` from 1 to each term's mean at the positives, and return those."""
    term_values = [block.basis[: layout.n_terms] ** 2 for block in examples]
    at_positives = [
        values[:, block.n_negatives :] for block, values in zip(examples, term_values, strict=True)
    ]
    means = np.hstack(at_positives).mean(axis=1, dtype=float)
    scales = np.where(means > _MIN_SCALE, means, 1.0)
    for block, values in zip(examples, term_values, strict=True):
        block.basis[:] = basis_functions(values, scales)
        block.context_features[-len(layout.gates) :] = gate_features(layout, block.basis)
    return scales


# The optimizer.


class _Optimizer:
    """L-BFGS over the matrix of coefficients.

    The basis functions are strongly correlated, and so are the context features, so both are whitened first.
    """

    def __init__(self, examples: list[Examples], basis_epsilon: float | np.ndarray) -> None:
        self.examples = examples
        self.total_weight = sum(block.positive_weights.sum() for block in examples)
        basis_samples = []
        feature_samples = []
        for block in examples:
            # Changes count most at the positives. A few negatives join them, so that no direction is missed.
            negatives = np.arange(0, block.n_negatives, _WHITENING_NEGATIVE_STRIDE)
            positives = np.arange(block.n_negatives, block.basis.shape[1])
            columns = np.concatenate([negatives, positives])
            basis_samples.append(block.basis[:, columns])
            feature_samples.append(block.context_features[:, columns])
        self.basis_axes = _whitening_axes(np.hstack(basis_samples), basis_epsilon)
        self.feature_axes = _whitening_axes(np.hstack(feature_samples), _CONTEXT_WHITENING_EPSILON)

    def fit_freely(self, start: np.ndarray) -> np.ndarray:
        """Minimize `softmax_loss`, and from there `rank_loss`."""
        rough = self.minimize(softmax_loss, start, _SOFTMAX_RIDGE, _SOFTMAX_EVALUATIONS)
        return self.minimize(rank_loss, rough * _RANK_START_SCALE, _RANK_RIDGE, _RANK_EVALUATIONS)

    def minimize(self, loss: Loss, start: np.ndarray, ridge: float, max_evaluations: int) -> np.ndarray:
        """Return the matrix with the lowest `loss`, plus a ridge penalty on its distance from `start`.

        The penalty does not grow with the examples, so the fewer they are, the closer the result stays.
        """
        from scipy.optimize import minimize

        def matrix_at(change: np.ndarray) -> np.ndarray:
            return start + self.basis_axes @ change.reshape(start.shape) @ self.feature_axes.T

        def block_loss(matrix: np.ndarray, block: Examples) -> tuple[float, np.ndarray]:
            cost, score_gradient = loss(block.scores(matrix), block)
            matrix_gradient = block.basis @ (block.context_features * score_gradient).T
            return cost, matrix_gradient.astype(float)

        def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
            by_block = map_blocks(block_loss, matrix_at(change), self.examples, label=_PROGRESS_LABEL)
            costs, gradients = zip(*by_block, strict=True)
            cost = sum(costs) + ridge * change @ change
            whitened_gradient = self.basis_axes.T @ sum(gradients) @ self.feature_axes
            gradient = whitened_gradient.ravel() + 2 * ridge * change
            bar.update()
            return cost / self.total_weight, gradient / self.total_weight

        options = {"maxfun": max_evaluations - 1, "maxcor": 20, "ftol": 1e-6}
        with progress_bar(_PROGRESS_LABEL, max_evaluations) as bar:
            result = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options)
        return matrix_at(result.x)


def _whitening_axes(samples: np.ndarray, epsilon: float | np.ndarray) -> np.ndarray:
    """Return axes along which the columns of `samples` are uncorrelated and have a mean square of 1.

    A direction in which they vary by less than `epsilon` is magnified no further. Each row may have its own.
    """
    # Shrinking a row has the same effect as raising its epsilon.
    min_epsilon = np.min(epsilon)
    row_factors = np.reshape(min_epsilon / epsilon, (-1, 1))
    samples = samples.astype(float) * row_factors
    second_moments = samples @ samples.T / samples.shape[1]
    eigenvalues, eigenvectors = np.linalg.eigh(second_moments)
    return row_factors * eigenvectors / np.sqrt(eigenvalues.clip(0) + min_epsilon**2)


# Losses.


def softmax_loss(scores: np.ndarray, examples: Examples) -> tuple[float, np.ndarray]:
    """Return the cross-entropy of each positive against its source's negatives, summed, and the gradient."""
    counts = examples.negative_counts
    sources = examples.positive_sources
    weights = examples.positive_weights
    negative_scores, positive_scores = examples.split(scores)

    # This is the log of the sum of exp(score) over the items that a source's negatives stand for.
    negative_scores = np.where(counts > 0, negative_scores, np.float32(-1e30))
    max_scores = negative_scores.max(axis=1)
    exponentials = counts * np.exp((negative_scores - max_scores[:, None]).clip(-50))
    totals = exponentials.sum(axis=1).clip(1)
    log_sums = np.log(totals) + max_scores

    log_odds_against = log_sums[sources] - positive_scores
    costs = np.logaddexp(0, log_odds_against)
    slopes = weights * np.exp(log_odds_against - costs)
    # The product is taken in place, so that this large array stays float32.
    negative_gradient = exponentials
    negative_gradient *= (np.bincount(sources, slopes, len(totals)) / totals)[:, None]
    gradient = np.concatenate([negative_gradient.ravel(), -slopes], dtype=np.float32)
    return float(np.sum(weights * costs)), gradient


def rank_loss(scores: np.ndarray, examples: Examples) -> tuple[float, np.ndarray]:
    """Return the sum of r / (r + `HALF_VALUE_RANK`) over the positives' smoothed ranks r, and the gradient.

    A small cost for each place in the list is added, which keeps the rest of the list in order.
    """
    counts = examples.negative_counts
    n_items = max(counts.sum(axis=1).max(), 1)
    cost_per_place = float(min(1, _MAX_BROWSABLE_ITEMS / n_items) / n_items)
    arrays = _RankArrays(
        gradient=np.zeros_like(scores),
        items_ahead=np.empty(counts.shape[1], np.float32),
        slopes=np.empty(counts.shape[1], np.float32),
    )
    cost = _rank_loss(
        scores, counts, examples.positive_sources, examples.positive_weights, cost_per_place, arrays
    )
    return cost, arrays.gradient


def rank_utility(scores: np.ndarray, examples: Examples) -> np.ndarray:
    """Return what is left of each positive's weight at its exact rank. A tied negative counts for a half."""
    sources = examples.positive_sources
    negative_scores, positive_scores = examples.split(scores)
    leads = negative_scores[sources] - positive_scores[:, None]
    ranks = np.sum(examples.negative_counts[sources] * (1 + np.sign(leads)), axis=1) / 2
    return examples.positive_weights * HALF_VALUE_RANK / (HALF_VALUE_RANK + ranks)


class _RankArrays(NamedTuple):
    """The arrays that `_rank_loss` writes. The last two are work space, with a cell for each negative."""

    gradient: np.ndarray
    items_ahead: np.ndarray
    slopes: np.ndarray


@no_alloc_kernel
def _rank_loss(
    scores: np.ndarray,
    negative_counts: np.ndarray,
    positive_sources: np.ndarray,
    positive_weights: np.ndarray,
    cost_per_place: float,
    arrays: _RankArrays,
) -> float:
    """Return the cost of `rank_loss`, and add its gradient to the one in `arrays`.

    The rank is smoothed by a cubic: as a negative's lead over the positive grows from -1 to 1, the share
    of it that counts as ahead is (2 + 3 lead - lead³) / 4. The inner loops stay in float32, to vectorize.
    """
    gradient, items_ahead, slopes = arrays
    one = np.float32(1)
    quarter = np.float32(0.25)
    negatives_per_source = negative_counts.shape[1]
    cost = 0.0
    for positive in range(len(positive_sources)):
        source = positive_sources[positive]
        weight = positive_weights[positive]
        column = negative_counts.size + positive
        positive_score = scores[column]
        counts = negative_counts[source]
        first_negative = source * negatives_per_source
        negative_scores = scores[first_negative:]
        negative_gradient = gradient[first_negative:]

        for negative in range(negatives_per_source):
            lead = min(max(negative_scores[negative] - positive_score, -one), one)
            cubic = one + one + lead * (np.float32(3) - lead * lead)
            items_ahead[negative] = counts[negative] * quarter * cubic
            slopes[negative] = counts[negative] * np.float32(0.75) * (one - lead * lead)
        rank = _folded_sum(items_ahead)
        cost += weight * (rank / (rank + HALF_VALUE_RANK) + cost_per_place * rank)

        cost_by_rank = np.float32(weight * (HALF_VALUE_RANK / (rank + HALF_VALUE_RANK) ** 2 + cost_per_place))
        for negative in range(negatives_per_source):
            negative_gradient[negative] += cost_by_rank * slopes[negative]
        gradient[column] -= cost_by_rank * _folded_sum(slopes)
    return cost


@kernel_helper
def _folded_sum(values: np.ndarray) -> float:
    """Return the sum of `values`, and overwrite them on the way.

    One half is added onto the other again and again, because that vectorizes and a running sum does not.
    """
    length = len(values)
    while length > 16 and not length % 2:
        length //= 2
        upper_half = values[length:]
        for cell in range(length):
            values[cell] += upper_half[cell]
    total = 0.0
    for cell in range(length):
        total += values[cell]
    return total
