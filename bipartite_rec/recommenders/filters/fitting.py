"""Fit a blend's coefficients so that held-out links rank high, and check them against plain walks."""

import logging
from collections.abc import Callable, Iterable

import numpy as np

from bipartite_rec.engine.lists import lane_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.holdout.metrics import is_clear_gain
from bipartite_rec.progress import progress_bar
from bipartite_rec.recommenders.filters.blend import Blend, Recipe, gates, shapes
from bipartite_rec.recommenders.filters.examples import Examples, Quiz, examples_of
from bipartite_rec.recommenders.filters.losses import lost_worth, surprise, worth
from bipartite_rec.recommenders.filters.serial_blas import serial_blas
from bipartite_rec.recommenders.filters.terms import Terms

log = logging.getLogger(__name__)
Loss = Callable[[np.ndarray, Examples], tuple[float, np.ndarray]]

_PILOT_BLOCKS = 8
_CHECK_EVERY = 8  # blocks
_LABEL = "Fitting coefficients"
_PILOT_STEPS, _STEPS = 10, 20
_SOFT_RIDGE, _RIDGE, _CAUTIOUS_RIDGE = 100.0, 20.0, 100.0
_SHARPNESS = 1.5  # `lost_worth` starts best from scores so much further apart than those of `surprise`
_TRAIT_RESOLUTION = 0.05
_LUCK = 0.15  # what a free fit may seem to gain from knowing the hits of a few periods


def fit_recipe(
    terms: type[Terms],
    quizzes: Iterable[Quiz],
    plain: Recipe,
    rng: np.random.Generator,
    cautious: bool = False,
) -> Recipe:
    """The recipe that does best on `quizzes`; `plain` if they hold too little to learn from.

    If `cautious`, the recipe stays close to `plain` unless leaving it gains a lot.
    """
    with serial_blas():
        pilot, seen = _pilot_and_examples(quizzes, plain, rng)
        if len(seen) < 2:
            return plain
        unseen = seen[1::_CHECK_EVERY]
        del seen[1::_CHECK_EVERY]
        search = _Search(seen, terms.resolution)
        rough = search.minimum(surprise, pilot.coefficients, _SOFT_RIDGE, _PILOT_STEPS)
        fitted = search.minimum(lost_worth, rough * _SHARPNESS, _RIDGE, _STEPS)
        if cautious:
            near = search.minimum(lost_worth, plain.coefficients * _SHARPNESS, _CAUTIOUS_RIDGE, _STEPS)
            if _total_worth(fitted, seen + unseen) < _total_worth(near, seen + unseen) * (1 + _LUCK):
                fitted = near
        return checked(Recipe(pilot.scales, fitted), seen[:: _CHECK_EVERY - 1], unseen)


def checked(recipe: Recipe, seen: list[Examples], unseen: list[Examples]) -> Recipe:
    """`recipe`, unless the best single term on the `seen` examples clearly beats it on the `unseen`."""
    count = len(recipe.scales)
    term = int(np.argmax([sum(worth(e.shapes[term], e).sum() for e in seen) for term in range(count)]))
    leads = [
        np.bincount(e.owners, worth(e.shapes[term], e) - worth(e.scores(recipe.coefficients), e))
        for e in unseen
    ]
    if not is_clear_gain(np.concatenate(leads)):
        return recipe
    log.info("One plain term ranks the held-out links better than the fitted sum, so it is used alone.")
    return Recipe.plain(count, {term: 1.0})._replace(scales=recipe.scales)


def _total_worth(coefficients: np.ndarray, examples: list[Examples]) -> float:
    return sum(worth(e.scores(coefficients), e).sum() for e in examples)


def _pilot_and_examples(
    quizzes: Iterable[Quiz], plain: Recipe, rng: np.random.Generator
) -> tuple[Recipe, list[Examples]]:
    """A link's real rivals are what a good recipe ranks high, so a rough fit on the first few comes first."""
    pilot, examples = plain, list[Examples]()
    for quiz in (quiz for quiz in quizzes if quiz.held.n_rows):
        blocks = lane_blocks(quiz.held.n_rows)
        if not examples:
            examples, blocks = _examples(quiz, plain, blocks[:_PILOT_BLOCKS], rng), blocks[_PILOT_BLOCKS:]
            scales = _rescale(examples, quiz.terms)
            search = _Search(examples, quiz.terms.resolution)
            pilot = Recipe(scales, search.minimum(surprise, plain.coefficients, _SOFT_RIDGE, _PILOT_STEPS))
        examples += _examples(quiz, pilot, blocks, rng)
    return pilot, examples


def _examples(quiz: Quiz, pilot: Recipe, blocks: list[slice], rng: np.random.Generator) -> list[Examples]:
    def gather(blend: Blend, job: tuple[slice, np.random.Generator]) -> Examples:
        return examples_of(blend, quiz.part(job[0]), job[1])

    jobs = list(zip(blocks, rng.spawn(len(blocks)), strict=True))
    return map_blocks(gather, Blend(quiz.terms, pilot), jobs, label="Scoring held-out links")


def _rescale(examples: list[Examples], terms: Terms) -> np.ndarray:
    """Move `examples` from scales of 1 to each term's mean at their links, and return those."""
    values = [e.shapes[: terms.count()] ** 2 for e in examples]
    at_links = [v[:, e.counts.size :] for v, e in zip(values, examples, strict=True)]
    means = np.hstack(at_links).mean(axis=1, dtype=float)
    scales = np.where(means > 1e-12, means, 1.0)
    for part, value in zip(examples, values, strict=True):
        part.shapes[:] = shapes(value, scales)
        part.traits[-len(terms.gates) :] = gates(terms, part.shapes)
    return scales


class _Search:
    """L-BFGS along axes in which the shapes, alike as they are, are uncorrelated, and the traits too."""

    def __init__(self, examples: list[Examples], resolution: float) -> None:
        self.examples, self.total = examples, sum(e.weights.sum() for e in examples)
        # The axes are those of the links, where changes count, with a few rivals so that none is forgotten.
        cases = [np.r_[: e.counts.size : 101, e.counts.size : e.shapes.shape[1]] for e in examples]
        pairs = list(zip(examples, cases, strict=True))
        self.left = _whitening(np.hstack([e.shapes[:, some] for e, some in pairs]), resolution)
        self.right = _whitening(np.hstack([e.traits[:, some] for e, some in pairs]), _TRAIT_RESOLUTION)

    def minimum(self, loss: Loss, start: np.ndarray, ridge: float, steps: int) -> np.ndarray:
        """The coefficients with the least `loss`, held closer to `start` the fewer the examples are."""
        from scipy.optimize import minimize

        def coefficients(change: np.ndarray) -> np.ndarray:
            return start + self.left @ change.reshape(start.shape) @ self.right.T

        def cost_of(tried: np.ndarray, part: Examples) -> tuple[float, np.ndarray]:
            cost, slopes = loss(part.scores(tried), part)
            return cost, (part.shapes @ (part.traits * slopes).T).astype(float)

        def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
            parts = map_blocks(cost_of, coefficients(change), self.examples, label=_LABEL)
            costs, gradients = zip(*parts, strict=True)
            gradient = (self.left.T @ sum(gradients) @ self.right).ravel() + 2 * ridge * change
            bar.update()
            return (sum(costs) + ridge * change @ change) / self.total, gradient / self.total

        with progress_bar(_LABEL, steps) as bar:
            options = {"maxfun": steps - 1, "maxcor": 20, "ftol": 1e-6}
            found = minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options)
        return coefficients(found.x)


def _whitening(rows: np.ndarray, resolution: float) -> np.ndarray:
    """Axes along which `rows` have size 1. What varies by less than `resolution` is magnified no further."""
    wide = rows.astype(float)
    values, axes = np.linalg.eigh(wide @ wide.T / wide.shape[1])
    return axes / np.sqrt(values.clip(0) + resolution**2)
