"""The errors for faulty data and calls, and the checks of arguments that every public function shares."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any


@dataclass(frozen=True)
class Argument:
    """An argument that a message names, so that the command line can spell it as a flag.

    In Python it reads ``user=``, or with a value ``user='customer'``; when `bare`, just ``user``.
    """

    name: str
    value: Any = ...
    bare: bool = False

    def __str__(self) -> str:
        return self.name if self.bare else f"{self.name}={'' if self.value is ... else repr(self.value)}"


class UsageError(ValueError):
    """A call that cannot be made as it stands. Its message comes in parts: text, and each `Argument`."""

    def __str__(self) -> str:
        return "".join(map(str, self.args))


class DataError(UsageError):
    """The data cannot be used as it stands. The message names the cause and the way out."""


class MissingFileError(DataError, FileNotFoundError):
    """There is no file at the path given."""


class DownloadError(DataError, OSError):
    """A data set is not on this machine, and could not be fetched."""


def require_count(name: str, value: Any, minimum: int = 1) -> int:
    """Return `value` as an int, if it is a whole number of `minimum` or more."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise UsageError(
            Argument(name, bare=True), f" must be a whole number of {minimum} or more, not {value!r}."
        )
    return int(value)


def require_number(
    name: str, value: Any, low: float = -math.inf, high: float = math.inf, *, exclusive: bool = False
) -> float:
    """Return `value` as a float, if it is finite and in range; `exclusive` leaves the bounds out."""
    number = float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan
    if math.isfinite(number) and (low < number < high if exclusive else low <= number <= high):
        return number
    words = ("above", "below") if exclusive else ("no less than", "no more than")
    bounds = " and".join(f" {w} {b:g}" for w, b in zip(words, (low, high), strict=True) if math.isfinite(b))
    raise UsageError(Argument(name, bare=True), f" must be a finite number{bounds}, not {value!r}.")


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a `value` that is none of `choices`."""
    if not any(value is choice or (isinstance(value, str) and value == choice) for choice in choices):
        raise UsageError(
            Argument(name, bare=True), f" must be one of {', '.join(map(repr, choices))}, not {value!r}."
        )


def require_attribute_name(weight: Any) -> str | None:
    """Return a ``weight=`` argument, if it is None or could name an edge attribute."""
    if not (weight is None or isinstance(weight, str)):
        raise ValueError(f"weight must be the name of an edge attribute, such as 'rating', not {weight!r}.")
    return weight
