"""Fit a blend's coefficients so that held-out links rank high, and check them against plain walks."""

import logging
from collections.abc import Callable, Iterable

import numpy as np

from bipartite_rec.engine.lists import lane_blocks
from bipartite_rec.engine.runner import map_blocks
from bipartite_rec.progress import progress_bar
from bipartite_rec.recommenders.filters.blend import Blend, Recipe, gates, shapes
from bipartite_rec.recommenders.filters.examples import Examples, Quiz, examples_of
from bipartite_rec.recommenders.filters.held_out import is_clear_gain
from bipartite_rec.recommenders.filters.losses import lost_worth, surprise, worth
from bipartite_rec.recommenders.filters.serial_blas import serial_blas
from bipartite_rec.recommenders.filters.terms import Terms

log = logging.getLogger(__name__)
Loss = Callable[[np.ndarray, Examples], tuple[float, np.ndarray]]

FEWEST_LINKS = 1000
_PILOT_BLOCKS = 8
_CHECK_EVERY = 8  # blocks
_LABEL = "Fitting coefficients"
P = dict(pilot=12, soft=12, rank=30, r0=10.0, r1=2.0, eps=1e-6, teps=3e-3, mul=2.0)


def fit_recipe(quizzes: Iterable[Quiz], plain: Recipe, rng: np.random.Generator) -> Recipe:
    """The recipe that does best on `quizzes`; `plain` if they hold too little to learn from."""
    examples: list[Examples] = []
    pilot = plain
    with serial_blas():
        for quiz in (quiz for quiz in quizzes if quiz.held.height):
            blocks = lane_blocks(quiz.held.height)
            if not examples:
                # A link's real rivals are what a good blend ranks high, so a rough fit comes first.
                scales, examples = _scaled(_examples(quiz, plain, blocks[:_PILOT_BLOCKS], rng), quiz.terms)
                rough = _search(surprise, examples, plain.coefficients, P["r0"], P["pilot"])
                pilot, blocks = Recipe(scales, rough), blocks[_PILOT_BLOCKS:]
            examples += _examples(quiz, pilot, blocks, rng)
        if len(examples) < 2:
            return plain
        unseen = examples[1::_CHECK_EVERY]
        del examples[1::_CHECK_EVERY]
        fitted = _search(surprise, examples, pilot.coefficients, P["r0"], P["soft"])
        fitted = _search(lost_worth, examples, fitted * P["mul"], P["r1"], P["rank"])
        return checked(Recipe(pilot.scales, fitted), examples[:: _CHECK_EVERY - 1], unseen)


def checked(recipe: Recipe, seen: list[Examples], unseen: list[Examples]) -> Recipe:
    """`recipe`, unless the best single term on the `seen` examples beats it on the `unseen`, beyond doubt."""
    count = len(recipe.scales)
    term = int(np.argmax([sum(worth(e.shapes[term], e).sum() for e in seen) for term in range(count)]))
    leads = [worth(e.shapes[term], e) - worth(e.scores(recipe.coefficients), e) for e in unseen]
    if not is_clear_gain(
        np.concatenate([np.bincount(e.owners, lead) for e, lead in zip(unseen, leads, strict=True)])
    ):
        return recipe
    log.info(
        "One plain term ranks the held-out links better than the fitted sum, so the model uses it alone."
    )
    return Recipe.plain(count, {term: 1.0})._replace(scales=recipe.scales)


def _examples(quiz: Quiz, pilot: Recipe, blocks: list[slice], rng: np.random.Generator) -> list[Examples]:
    def gather(blend: Blend, job: tuple[slice, np.random.Generator]) -> Examples:
        return examples_of(blend, quiz.part(job[0]), job[1])

    jobs = list(zip(blocks, rng.spawn(len(blocks)), strict=True))
    return map_blocks(gather, Blend(quiz.terms, pilot), jobs, label="Scoring held-out links")


def _scaled(examples: list[Examples], terms: Terms) -> tuple[np.ndarray, list[Examples]]:
    """Each term's mean at the links of `examples`, whose scales were 1, and the examples on those scales."""
    values = [e.shapes[: terms.count()] ** 2 for e in examples]
    means = np.hstack([v[:, e.counts.size :] for v, e in zip(values, examples, strict=True)]).mean(
        axis=1, dtype=float
    )
    scales = np.where(means > 1e-12, means, 1.0)
    for part, value in zip(examples, values, strict=True):
        part.shapes[:] = shapes(value, scales)
        part.traits[-len(terms.gates) :] = gates(terms, part.shapes)
    return scales, examples


def _search(loss: Loss, examples: list[Examples], start: np.ndarray, ridge: float, steps: int) -> np.ndarray:
    """The coefficients with the least `loss`, held closer to `start` the fewer the examples are."""
    from scipy.optimize import minimize

    # The terms are much alike: the search runs along axes in which they are uncorrelated.
    sample = examples[:: len(examples) // _PILOT_BLOCKS + 1]
    left = _whitening(np.hstack([e.shapes[:, ::3] for e in sample]), P["eps"])
    right = _whitening(np.hstack([e.traits[:, ::3] for e in sample]), P["teps"])
    total = sum(part.weights.sum() for part in examples)

    def coefficients(change: np.ndarray) -> np.ndarray:
        return start + left @ change.reshape(start.shape) @ right.T

    def cost_of(tried: np.ndarray, part: Examples) -> tuple[float, np.ndarray]:
        cost, slopes = loss(part.scores(tried), part)
        return cost, (part.shapes @ (part.traits * slopes).T).astype(float)

    def objective(change: np.ndarray) -> tuple[float, np.ndarray]:
        costs, gradients = zip(
            *map_blocks(cost_of, coefficients(change), examples, label=_LABEL), strict=True
        )
        gradient = (left.T @ sum(gradients) @ right).ravel() + 2 * ridge * change
        bar.update()
        return (sum(costs) + ridge * change @ change) / total, gradient / total

    with progress_bar(_LABEL, steps) as bar:
        options = {"maxfun": steps - 1, "maxcor": 20, "ftol": 1e-6}
        return coefficients(
            minimize(objective, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x
        )


def _whitening(rows: np.ndarray, floor: float) -> np.ndarray:
    """Axes along which `rows` have size 1. The `floor` keeps what hardly varies here from being magnified."""
    wide = rows.astype(float)
    values, axes = np.linalg.eigh(wide @ wide.T / wide.shape[1])
    return axes / np.sqrt(values.clip(0) + floor)
