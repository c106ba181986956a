"""The arguments that say how to read a table or a file, and the error that asks the caller for one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_number
from bipartite_rec.graph.rules import REPEATS
from bipartite_rec.graph.side import KINDS

# A column's name or number. None leaves the choice to us, and False does without the column.
Column: TypeAlias = Hashable | None
# A role is what a column is used for. A table without a header is taken to have its columns in this order.
ROLES = ("user", "item", "rating", "time")


@dataclass(frozen=True)
class Options:
    """The arguments that `from_frame` and `read_graph` share. They are checked on construction."""

    user: Column = None
    item: Column = None
    rating: Column = None
    time: Column = None
    min_rating: float | None = None
    dayfirst: bool | None = None
    decimal: str | None = None
    repeats: str | None = None
    explode: str | bool | None = None
    drop_missing: bool | None = None

    def __post_init__(self) -> None:
        if self.min_rating is not None:
            require_number("min_rating", self.min_rating)
        require_choice("dayfirst", self.dayfirst, (True, False, None))
        require_choice("decimal", self.decimal, (".", ",", None))
        require_choice("repeats", self.repeats, (*REPEATS, None))
        require_choice("drop_missing", self.drop_missing, (True, False, None))
        for role, column in self.columns.items():
            _require_column(role, column)
        if self.explode is not False:
            _require_text_or_none("explode", self.explode)

    @property
    def columns(self) -> dict[str, Column]:
        """The column of each role for which the caller gave one, or gave False."""
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}


@dataclass(frozen=True)
class FileOptions(Options):
    """The `Options`, and the arguments that only a file needs."""

    header: bool | None = None
    sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    attributes: Sequence[Column] | str = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_text_or_none("sep", self.sep)
        _require_text_or_none("encoding", self.encoding)
        _require_text_or_none("sheet", self.sheet)
        require_choice("header", self.header, (True, False, None))
        if self.sep is not None and any(character in self.sep for character in '"\r\n'):
            raise UsageError(Argument("sep", bare=True), " must hold no quote and no line break.")


def _require_column(role: str, column: Any) -> None:
    """Refuse what cannot name a column. Ratings and times can be switched off, but users and items cannot."""
    switches_off_ids = column is False and role in KINDS
    if column is True or switches_off_ids or not isinstance(column, Hashable):
        raise UsageError(Argument(role, bare=True), f" must name or number a column, not {column!r}.")


def _require_text_or_none(name: str, value: Any) -> None:
    if value is not None and not (isinstance(value, str) and value):
        raise UsageError(Argument(name, bare=True), f" must be text, not {value!r}.")


def ambiguity_error(*problem: str | Argument, **answers: Any) -> DataError:
    """Return an error that states the `problem`, and ends in the arguments that would settle it.

    A tuple holds the choices for one argument.

    >>> print(ambiguity_error("Pass", sep=(";", ","), header=False))
    Pass sep=';' or sep=',', header=False.
    """
    parts: list[str | Argument] = []
    for name, answer in answers.items():
        choices = answer if isinstance(answer, tuple) else (answer,)
        joiner = ", " if parts else " "
        for choice in choices:
            parts += [joiner, Argument(name, choice)]
            joiner = " or "
    return DataError(*problem, *parts, ".")
