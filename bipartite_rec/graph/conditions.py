"""The grammar of ``where=``, which maps an attribute's name to what its value must be.

That is one value, a collection of values, or a function that takes one value and returns a bool. A node or
link with several values meets the condition if any of them does, and one without a value never does.
"""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bipartite_rec.errors import Argument, DataError, UsageError
from bipartite_rec.graph.arrow import from_arrow
from bipartite_rec.graph.side import MAX_SUGGESTIONS, Side, split_values

Conditions: TypeAlias = Mapping[str, Any]
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?")
_BOOLS = {"true": True, "false": False}


def require_conditions(where: Any) -> Conditions:
    """Return the argument ``where`` as a mapping, which is empty for None."""
    if where is None:
        return {}
    if not (isinstance(where, Mapping) and all(isinstance(name, str) for name in where)):
        raise UsageError(
            Argument("where", bare=True), f" must be a dict, such as {{'genres': 'Horror'}}, not {where!r}."
        )
    return where


def nodes_meeting(side: Side, where: Any) -> np.ndarray:
    """Mark the nodes of one side that meet all conditions. An unknown attribute or value is an error."""
    is_chosen = np.ones(len(side), bool)
    for given_name, condition in require_conditions(where).items():
        name = side.require_attribute(given_name)
        is_chosen &= ValueIndex(side.attribute(name), name, side.kind).require_mask(condition)
    return is_chosen


class ValueIndex:
    """Finds the nodes or links that meet a condition on one attribute, from its distinct cells."""

    def __init__(self, cells: np.ndarray, name: str, holder: str) -> None:
        """`cells` has the attribute `name` of each `holder`, which is "user", "item" or "link"."""
        self._name = name
        self._holder = holder
        self._codes, distinct_cells = _factorize(cells)
        self._n_distinct = len(distinct_cells)
        # For each value, by its text: the value itself, and the distinct cells that hold it.
        self._values: dict[str, Any] = {}
        self._cells_with: dict[str, list[int]] = defaultdict(list)
        # Text may also be asked for whole, bars and all.
        self._whole_cells: dict[str, int] = {}
        for code, cell in enumerate(distinct_cells):
            values = split_values(cell)
            if isinstance(cell, str) and values != [cell]:
                self._whole_cells[cell] = code
            for value in values:
                self._values.setdefault(value_as_text(value), value)
                self._cells_with[value_as_text(value)].append(code)
        if self._whole_cells:
            self._values = _as_numbers_if_all_are(self._values)

    def mask(self, condition: Any) -> np.ndarray:
        """Mark the holders that meet the condition."""
        if callable(condition):
            texts = self._accepted_by(condition)
        elif isinstance(condition, range):
            texts = self._within(condition)
        else:
            texts = [self._text_of(value) for value in _wanted_values(condition)]
        # The code -1 of a missing value picks the last entry, which stays False.
        is_accepted = np.zeros(self._n_distinct + 1, bool)
        for text in texts:
            is_accepted[self._cells_with.get(text, [])] = True
            if text in self._whole_cells:
                is_accepted[self._whole_cells[text]] = True
        return is_accepted[self._codes]

    def require_mask(self, condition: Any) -> np.ndarray:
        """Return `mask`, but refuse a value that nobody has."""
        mask = self.mask(condition)
        message = None if mask.any() else self.unknown_value_message(condition)
        if message:
            raise DataError(message)
        return mask

    def unknown_value_message(self, condition: Any) -> str | None:
        """Return what to say if nothing meets `condition`. None if that is no sign of a misspelling."""
        if callable(condition):
            return None
        wanted = list(condition[:1]) if isinstance(condition, range) else _wanted_values(condition)
        if not wanted or any(self._text_of(value) in self._values for value in wanted):
            return None
        nearest = get_close_matches(value_as_text(wanted[0]), self._values, MAX_SUGGESTIONS, cutoff=0.0)
        return (
            f"No {self._holder} has {condition!r} as its {self._name!r}. "
            f"The nearest: {', '.join(map(repr, nearest))}."
        )

    def _text_of(self, wanted: Any) -> str:
        """Return the text under which a value is held. A typed "4.0" or "true" may mean a number or bool."""
        text = value_as_text(wanted)
        if text in self._values:
            return text
        meant = _BOOLS.get(text.lower(), _as_number_if_possible(text))
        meant_text = value_as_text(meant)
        return text if isinstance(self._values.get(meant_text), str) else meant_text

    def _accepted_by(self, function: Callable[[Any], Any]) -> list[str]:
        accepted = []
        for text, value in self._values.items():
            try:
                verdict = function(value)
            except TypeError as error:
                raise DataError(
                    f"The function for {self._name!r} fails on the value {value!r} ({error}). "
                    "It gets one value at a time."
                ) from error
            if verdict:
                accepted.append(text)
        return accepted

    def _within(self, wanted: range) -> list[str]:
        """Return the values in a range of whole numbers. A value that falls between two is in doubt."""
        accepted = []
        for text, held in self._values.items():
            value = _as_number_if_possible(held)
            if not isinstance(value, Real):
                continue
            if float(value).is_integer():
                if int(float(value)) in wanted:
                    accepted.append(text)
            elif wanted.step == 1 and wanted.start < float(value) < wanted.stop:
                raise DataError(
                    f"{wanted!r} holds only whole numbers, so it would leave out the {self._name} {value!r}. "
                    "To take all between its ends, pass a function in ",
                    Argument("where"),
                    f", such as lambda value: {wanted.start} <= value < {wanted.stop}.",
                )
        return accepted


def _factorize(cells: np.ndarray) -> tuple[np.ndarray, list[Any]]:
    """Return each cell's place among the distinct cells, or -1 for a missing one; and those cells."""
    try:
        codes, distinct_cells = pd.factorize(cells)
    except TypeError:
        # Some cells are lists, which cannot be hashed.
        return np.arange(len(cells)), cells.tolist()
    return codes, distinct_cells.tolist()


def _wanted_values(condition: Any) -> list[Any]:
    condition = from_arrow(condition)
    is_several = isinstance(condition, Iterable) and not isinstance(condition, str)
    return [value for value in (condition if is_several else [condition]) if value is not None]


def value_as_text(value: Any) -> str:
    """Return a text under which 1999, 1999.0 and "1999" are the same, as are a date and its midnight."""
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float | np.floating) and value.is_integer():
        value = int(value)
    return str(value)


def _as_numbers_if_all_are(values: dict[str, Any]) -> dict[str, Any]:
    """Undo that numbers became text when they were joined, as in "3|4"."""
    numbers = {text: _as_number_if_possible(value) for text, value in values.items()}
    return numbers if all(isinstance(number, Real) for number in numbers.values()) else values


def _as_number_if_possible(value: Any) -> Any:
    """Return the number that a text such as "7" or "4.50" spells, and any other value as it is."""
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return float(value) if "." in value else int(value)
    return value
