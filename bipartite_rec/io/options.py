"""The arguments that say how to read, checked once."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TypeAlias

from bipartite_rec.errors import Argument, UsageError, require_choice, require_number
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
        if self.explode is not False:
            self._require_text("explode")
        for role, column in self.columns.items():
            if column is True or not isinstance(column, Hashable) or (column is False and role in ROLES[:2]):
                raise UsageError(
                    Argument(role, bare=True), f" must be a column's name or number, not {column!r}."
                )

    @property
    def columns(self) -> dict[str, Column]:
        """The roles whose column was given."""
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}

    def _require_text(self, name: str) -> None:
        if (value := getattr(self, name)) is not None and not (isinstance(value, str) and value):
            raise UsageError(Argument(name, bare=True), f" must be text, not {value!r}.")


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
        for name in ("sep", "encoding", "sheet"):
            self._require_text(name)
        if set(self.sep or "") & set('"\r\n'):
            raise UsageError(
                Argument("sep", bare=True), f" must hold no quote or line break, not {self.sep!r}."
            )
