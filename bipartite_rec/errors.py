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
        if self.bare:
            return self.name
        if self.value is ...:
            return f"{self.name}="
        return f"{self.name}={self.value!r}"


class UsageError(ValueError):
    """A call is wrong, for example because an argument is out of range. It is a ``ValueError``."""

    # The message comes in parts, which are text or the `Argument`s that it names.

    def __str__(self) -> str:
        return "".join(map(str, self.args))


class DataError(UsageError):
    """The data cannot be used. The message names the cause and what to do. It is a `UsageError`."""


class NoRowsError(DataError):
    """A file has a header, but no rows. As newer data, such a file adds nothing."""


class MissingFileError(DataError, FileNotFoundError):
    """There is no file at the given path. It is a `DataError` and a ``FileNotFoundError``."""


class DownloadError(DataError, OSError):
    """A data set could not be downloaded. It is a `DataError` and an ``OSError``."""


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
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    number = float(value) if is_number else math.nan
    is_in_range = low < number < high if exclusive else low <= number <= high
    if math.isfinite(number) and is_in_range:
        return number
    bounds = []
    if math.isfinite(low):
        bounds.append(f" above {low:g}" if exclusive else f" no less than {low:g}")
    if math.isfinite(high):
        bounds.append(f" below {high:g}" if exclusive else f" no more than {high:g}")
    raise UsageError(
        Argument(name, bare=True), f" must be a finite number{' and'.join(bounds)}, not {value!r}."
    )


def require_choice(name: str, value: Any, choices: Collection[Any]) -> None:
    """Refuse a `value` that is none of `choices`."""
    # Only text is compared by value, so that 1 does not pass for True, and an array raises nothing odd.
    if not any(value is choice or (isinstance(value, str) and value == choice) for choice in choices):
        raise UsageError(
            Argument(name, bare=True), f" must be one of {', '.join(map(repr, choices))}, not {value!r}."
        )


def require_attribute_name(weight: Any) -> str | None:
    """Return a ``weight=`` argument, if it is None or could name an edge attribute."""
    if not (weight is None or isinstance(weight, str)):
        raise ValueError(f"weight must be the name of an edge attribute, such as 'rating', not {weight!r}.")
    return weight
