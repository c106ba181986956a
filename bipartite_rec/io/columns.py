"""Which column of a table holds the users, the items, the ratings and the times."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TypeAlias

from bipartite_rec.errors import DataError, require_choice, require_number

Column: TypeAlias = Hashable | None
ROLES = ("user", "item", "rating", "time")
_MOST_LISTED = 8

_USER = "user|customer|client|member|reviewer|reader|listener|viewer|visitor|buyer|shopper|person|student"
_ITEM = "item|movie|film|product|book|artist|song|track|album|game|anime|business|article|recipe|course"
_ID = "(id|ids|idx|index|no|number|key|code)?"
# For each role, the usual names in falling order of preference.
USUAL_NAMES = {
    "user": (f"({_USER}){_ID}|uid", f"({_USER})name"),
    "item": (f"({_ITEM}){_ID}|iid|isbn|asin|sku|stockcode", f"({_ITEM})(name|title)|title"),
    "rating": (
        f"({_ITEM}|user|my|your|star|review)?(ratings?|score)|stars|overall",
        "weight|(play|listen|view)?count|plays|listens|quantity",
    ),
    "time": (
        "(unix|unixreview)time|timestamp(ms)?|ts",
        "datetime|(rating|review)?date|(rated|created)at",
        "time",
    ),
    "title": (f"({_ITEM})?title|({_ITEM})name",),
    "genres": ("genres?",),
}


@dataclass(frozen=True)
class Options:
    """How to take a table: the arguments that `from_frame` and `read_graph` share."""

    user: Column = None
    item: Column = None
    rating: Column = None
    time: Column = None
    min_rating: float | None = None
    dayfirst: bool | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.min_rating is not None:
            require_number("min_rating", self.min_rating)
        require_choice("dayfirst", self.dayfirst, (True, False, None))
        require_choice("decimal", self.decimal, (".", ",", None))
        for role, column in self.given.items():
            if column is True or not isinstance(column, Hashable) or (column is False and role in ROLES[:2]):
                raise ValueError(f"{role} must be a column's name or number, not {column!r}.")

    @property
    def given(self) -> dict[str, Column]:
        return {role: getattr(self, role) for role in ROLES if getattr(self, role) is not None}


def plain_name(name: Hashable) -> str:
    """A header without case, punctuation or RecBole's type: "User-ID" and "user_id:token" are "userid"."""
    return re.sub(r":(token|float)$|[\W_]", "", str(name).casefold())


def usual_columns(names: Sequence[Hashable], role: str) -> list[int]:
    """The positions of the columns with the most usual name for `role`."""
    plain = [plain_name(name) for name in names]
    for pattern in USUAL_NAMES[role]:
        if found := [position for position, name in enumerate(plain) if re.fullmatch(pattern, name)]:
            return found
    return []


def find_columns(names: Sequence[Hashable], options: Options, source: str) -> dict[str, int]:
    """The position of each role's column. A table with no header has the `names` 0, 1, ..."""
    if len(names) < 2:
        raise DataError(f"{source} needs a user column and an item column, but it has {len(names)} in all.")
    headless = list(names) == list(range(len(names)))
    found = {
        role: _locate(names, role, column, source)
        for role, column in options.given.items()
        if column is not False
    }
    if len(set(found.values())) < len(found):
        raise DataError(f"Each of {', '.join(found)} needs a column of its own in {source}.")
    for position, role in enumerate(ROLES):
        if role in options.given:
            continue
        if headless:
            # Beyond four columns, position says nothing.
            candidates = [position] if position < len(names) <= len(ROLES) else []
        else:
            candidates = usual_columns(names, role)
        candidates = [candidate for candidate in candidates if candidate not in found.values()]
        if len(candidates) > 1:
            rivals = [names[candidate] for candidate in candidates]
            choice = rivals[0] if len(set(rivals)) > 1 else candidates[0]
            raise DataError(
                f"The {role} column of {source} could be any of {listed(rivals)}. "
                f"Say which, such as {role}={choice!r}."
            )
        if candidates:
            found[role] = candidates[0]
    _require_ids(names, found, source)
    for role in () if headless else ("title", "genres"):
        if len(extra := usual_columns(names, role)) == 1 and extra[0] not in found.values():
            found[role] = extra[0]
    return found


def listed(names: Sequence[Hashable]) -> str:
    """Column names for a message."""
    more = len(names) - _MOST_LISTED
    return ", ".join(repr(name)[:60] for name in names[:_MOST_LISTED]) + (f" and {more} more" * (more > 0))


def _locate(names: Sequence[Hashable], role: str, column: Column, source: str) -> int:
    """A column by its name, by its name spelled loosely, or by its number."""
    exact = [position for position, name in enumerate(names) if name == column]
    loose = [position for position, name in enumerate(names) if plain_name(name) == plain_name(column)]
    found = exact or (loose if isinstance(column, str) else [])
    if len(found) > 1:
        raise DataError(f"{source} has {len(found)} columns {column!r}. Pass a number: {role}={found[0]}.")
    if found:
        return found[0]
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    likely = usual_columns(names, role) or [min(ROLES.index(role), len(names) - 1)]
    raise DataError(
        f"{source} has no column {column!r}. Its columns are {listed(names)}: "
        f"pass one of them, such as {role}={names[likely[0]]!r}."
    )


def _require_ids(names: Sequence[Hashable], found: dict[str, int], source: str) -> None:
    if not (lacking := [role for role in ROLES[:2] if role not in found]):
        return
    if "letterboxduri" in map(plain_name, names):
        raise DataError(
            f"{source} is one person's Letterboxd export and has no user column. "
            "Use it as a basket: bipartite-rec recommend DATA --liked FILE, or read_basket."
        )
    free = [name for position, name in enumerate(names) if position not in found.values() and name != ""]
    example = ", ".join(f"{role}={name!r}" for role, name in zip(lacking, free, strict=False))
    matrix = len(names) > 2 and not found.keys() & {"rating", "time"}
    raise DataError(
        f"Cannot tell the {' and '.join(lacking)} column of {source}. Its columns are {listed(names)}: "
        + (f"say which, such as {example}." if example else f"add one for the {lacking[0]}.")
        + " If it is a matrix of users x items, read it with format='incidence'." * matrix
    )
