"""Which terms a model has: the paths that it walks, its trends, and its gates.

A model file stores the layout beside the coefficients, which refer to the terms by position. So a later
release may choose other walks, and a saved model still keeps its lists.
"""

from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bipartite_rec.errors import DataError
from bipartite_rec.recommenders.fitted import Learned, require_array

# A file with more steps than this, or with a larger exponent, is damaged.
_MAX_STORED_STEPS = 200
_MAX_STORED_EXPONENT = 2
_INVALID_WALKS = "The stored walks are not valid for this model."


class Via(IntEnum):
    """What a step passes through. All but the first are explained in `attribute_walks.py`.

    Model files hold these numbers.
    """

    USERS = 0
    ITEM_COSINE = 1  # The items' values, weighted as for the cosine of TF-IDF vectors.
    ITEM_VALUES = 2  # The same, weighted as links are in a walk through users.
    FROM_USER_VALUES = 3
    TO_USER_VALUES = 4


_REVERSE_OF = {Via.FROM_USER_VALUES: Via.TO_USER_VALUES, Via.TO_USER_VALUES: Via.FROM_USER_VALUES}


class Step(NamedTuple):
    """A step from items to their users and on to those users' items, each of which averages what arrives."""

    user_exponent: float  # What a user passes on is divided by this power of the user's degree.
    decay: float = 1.0  # The factor for each further link of that user between the two items.
    later: bool = True  # Whether the step leads to the items that the user took later.
    earlier: bool = True  # Whether it leads to those that the user took earlier.
    via: Via = Via.USERS

    @property
    def transposed(self) -> "Step":
        """The same step in the opposite direction."""
        return self._replace(later=self.earlier, earlier=self.later, via=_REVERSE_OF.get(self.via, self.via))


class Path(NamedTuple):
    """The steps from a source's links to the items that they score.

    Attributes
    ----------
    item_exponent
        An amount is divided by this power of the degree of the item that it leaves, and multiplied by
        this power of the degree of the item where it arrives.
    history_decay
        The amount that a link sends is multiplied by this for each newer link of the source.
    """

    steps: tuple[Step, ...]
    item_exponent: float = 0.5
    history_decay: float = 1.0

    @property
    def start(self) -> tuple[float, float]:
        """The history decay and the item exponent. Paths that agree in both start from the same amounts."""
        return self.history_decay, self.item_exponent


class Trend(NamedTuple):
    """A term that depends on the item and the time, and that no link sends. Each model numbers its own."""

    number: int


Term = Path | Trend


class Layout(NamedTuple):
    """The terms of a model: one for each path, and then the trends.

    Attributes
    ----------
    gates
        The positions of the few terms on whose strength the weight of every basis function depends.
    """

    paths: tuple[Path, ...]
    n_trends: int
    gates: tuple[int, ...]

    @classmethod
    def of(cls, paths: Sequence[Path], gates: Sequence[Term], n_trends: int = 0) -> "Layout":
        """Return a layout whose gates are given as terms."""
        terms = cls(tuple(paths), n_trends, ()).terms
        return cls(tuple(paths), n_trends, tuple(map(terms.index, gates)))

    def with_paths(self, *paths: Path) -> "Layout":
        """Return a layout that also has these paths, and the same trends and gates."""
        gates = [self.terms[gate] for gate in self.gates]
        return Layout.of([*self.paths, *paths], gates, self.n_trends)

    @property
    def terms(self) -> list[Term]:
        return [*self.paths, *map(Trend, range(self.n_trends))]

    @property
    def n_terms(self) -> int:
        return len(self.paths) + self.n_trends

    @property
    def steps(self) -> set[Step]:
        return {step for path in self.paths for step in path.steps}

    def to_learned(self) -> Learned:
        """Return the arrays for a model file: a row for each path, one for each step, and the gates."""
        paths = [(len(path.steps), path.item_exponent, path.history_decay) for path in self.paths]
        steps = [step for path in self.paths for step in path.steps]
        return {
            "paths": np.array(paths, float),
            "steps": np.array(steps, float),
            "gates": np.array(self.gates, np.int64),
        }

    @classmethod
    def from_learned(cls, learned: Learned, n_trends: int, vias: Collection[Via] = (Via.USERS,)) -> "Layout":
        """Read a layout whose steps may pass through `vias`, and check it."""
        path_rows = require_array(learned, "paths", np.float64, None, 3)
        step_rows = require_array(learned, "steps", np.float64, None, len(Step._fields))
        gates = require_array(learned, "gates", np.int64, None)
        lengths = path_rows[:, 0].astype(int)
        exponents = np.append(path_rows[:, 1], step_rows[:, 0])
        decays = np.append(path_rows[:, 2], step_rows[:, 1])
        checks = (
            0 < len(step_rows) == lengths.sum() <= _MAX_STORED_STEPS,
            np.all(lengths > 0),
            np.all(abs(exponents) <= _MAX_STORED_EXPONENT),
            np.all((decays >= 0) & (decays <= 1)),
            np.isin(step_rows[:, -1], list(vias)).all(),
            len(gates) > 0,
            np.all((gates >= 0) & (gates < len(path_rows) + n_trends)),
        )
        if not all(checks):
            raise DataError(_INVALID_WALKS)

        steps = [
            Step(user_exponent, decay, bool(later), bool(earlier), Via(int(via)))
            for user_exponent, decay, later, earlier, via in step_rows.tolist()
        ]
        paths = []
        for length, item_exponent, history_decay in path_rows.tolist():
            paths.append(Path(tuple(steps[: int(length)]), item_exponent, history_decay))
            del steps[: int(length)]
        # Equal paths would share one block of memory, where the kernels expect a block for each.
        if len(set(paths)) < len(paths):
            raise DataError(_INVALID_WALKS)
        return cls(tuple(paths), n_trends, tuple(gates.tolist()))
