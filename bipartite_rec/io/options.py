"""The arguments that say how to read, checked once."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, TypeAlias

from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_number
from bipartite_rec.graph.pairs import REPEATS

Column: TypeAlias = Hashable | None
ROLES = ("user", "item", "rating", "time")


@dataclass(frozen=True)
class Options:
    """The arguments that `from_frame` and `read_graph` share."""

    user: Column = None
    item: Column = None
    rating: Column = None
    time: Column = None
    min_rating: float | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    repeats: str | None = None
    explode: str | bool | None = None
    drop_missing: bool = False

    def __post_init__(self) -> None:
        if self.min_rating is not None:
            require_number("min_rating", self.min_rating)
        require_choice("dayfirst", self.dayfirst, (True, False, None))
        require_choice("decimal", self.decimal, (".", ",", None))
        require_choice("repeats", self.repeats, (*REPEATS, None))
        require_choice("drop_missing", self.drop_missing, (True, False))
        for name, value in vars(self).items():
            is_text = name in ("sep", "encoding", "sheet") or (name == "explode" and value is not False)
            if is_text and value is not None and not (isinstance(value, str) and value):
                raise UsageError(Argument(name, bare=True), f" must be text, not {value!r}.")
            is_switch = value is True or (value is False and name in ROLES[:2])
            if name in ROLES and (is_switch or not isinstance(value, Hashable)):
                raise UsageError(Argument(name, bare=True), f" must name or number a column, not {value!r}.")

    @property
    def columns(self) -> dict[str, Column]:
        """The roles whose column was given."""
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}


@dataclass(frozen=True)
class FileOptions(Options):
    """With those that only a file needs."""

    header: bool | None = None
    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require_choice("header", self.header, (True, False, None))
        if set(self.sep or "") & set('"\r\n'):
            raise UsageError(Argument("sep", bare=True), " must hold no quote and no line break.")


def ambiguity_error(*problem: str | Argument, **answers: Any) -> DataError:
    """An error that ends in the arguments that settle it. A tuple holds the choices for one argument."""
    parts: list[str | Argument] = []
    for name, values in answers.items():
        for count, value in enumerate(values if isinstance(values, tuple) else [values]):
            parts += [" or " if count else ", " if parts else " ", Argument(name, value)]
    return DataError(*problem, *parts, ".")
