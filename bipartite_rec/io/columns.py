"""Deciding which column of a table holds the users, the items, the ratings and the times.

The caller's choice comes first. Other columns are recognized by their usual names, or by their position in a
table without a header. Where several columns fit, the error names the argument that settles it.
"""

import re
from collections.abc import Collection, Hashable, Sequence
from numbers import Integral

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.graph.side import KINDS
from bipartite_rec.io.options import ROLES, Column, Options, ambiguity_error

# The roles of the columns that describe an item, and become its attributes.
ITEM_ATTRIBUTES = ("title", "genres")
_MAX_NAMES_SHOWN = 8
_MAX_NAME_LENGTH = 60

# All these patterns are matched against the `plain_name` of a column.
_USER = "user|customer|client|member|reviewer|reader|listener|viewer|visitor|buyer|shopper|person|student"
_ITEM = "item|movie|film|product|book|artist|song|track|album|game|anime|business|article|recipe|course"
_ID_SUFFIX = "(id|ids|idx|index|no|number|key|code)?"
_AMOUNT = "weight|(play|listen|view)?count|plays|listens|quantity"
_PERSON_NAMES = (f"({_USER}){_ID_SUFFIX}|uid", f"({_USER})name")
# The usual names of each role's column, in falling order of preference.
_USUAL_NAMES = {
    "user": (*_PERSON_NAMES, f"(plant|host|author|source)(s|name|species|{_ID_SUFFIX})"),
    "item": (
        f"({_ITEM}){_ID_SUFFIX}|iid|isbn|asin|sku|stockcode",
        "parentasin",
        f"({_ITEM})(name|title)|title",
        f"(pollinator|parasite|paper|target)(s|name|species|{_ID_SUFFIX})",
    ),
    "rating": (f"({_ITEM}|user|my|your|star|review)?(ratings?|score)|stars|overall", _AMOUNT, "qty"),
    "time": (
        "(unix|unixreview)time|timestamp(ms)?|ts",
        "datetime|(rating|review)?date|(rated|created)at",
        "time",
        "(invoice|order|purchase|transaction|event|visit)(date|time|datetime|timestamp)",
    ),
    "title": (f"({_ITEM})(title|name)", "title"),
    "genres": ("genres?",),
}
_ANY_AMOUNT = f"(total|n|num)?({_AMOUNT}|views|visits|clicks|purchases|units)|.*(count|quantity|qty|amount)s?"
_POSSIBLE_ITEM_ID = (
    r"(?!review|order|invoice|transaction|session|row|event|.*paid|.*valid).+id|.*(asin|sku|isbn\d*)"
)
# These columns mark the exports of Letterboxd, Goodreads and IMDb.
_PERSONAL_EXPORT = "letterboxduri|exclusiveshelf|const"
# RecBole marks a negative example with a 0 in this column.
_RECBOLE_LABEL = "label:float"


def plain_name(name: Hashable) -> str:
    """Return a column's name without case, punctuation or RecBole's type.

    >>> plain_name("User-ID"), plain_name("user_id:token")
    ('userid', 'userid')
    """
    return re.sub(r":(token|float)(_seq)?\s*$|[\W_]", "", str(name).casefold())


def columns_named(names: Sequence[Hashable], *patterns: str) -> list[int]:
    """Return the positions of the columns whose plain name fits a pattern: the first that any column fits."""
    plain_names = [plain_name(name) for name in names]
    for pattern in map(re.compile, patterns):
        positions = [position for position, name in enumerate(plain_names) if pattern.fullmatch(name)]
        if positions:
            return positions
    return []


def usual_columns(names: Sequence[Hashable], *roles: str) -> list[int]:
    """Return the positions of the columns with the most usual name for one of `roles`, or for any role."""
    patterns = [pattern for role in roles or _USUAL_NAMES for pattern in _USUAL_NAMES[role]]
    return columns_named(names, *patterns)


def person_columns(names: Sequence[Hashable]) -> list[int]:
    """Return the positions of the columns that name a user beyond doubt, as "author" does not."""
    return columns_named(names, *_PERSON_NAMES)


def title_columns(names: Sequence[Hashable]) -> list[int]:
    """Return the positions of the titles in a table of items, where even a plain "name" is a title."""
    return usual_columns(names, "title") or columns_named(names, "name")


def is_link_header(names: Sequence[Hashable]) -> bool:
    """Tell whether `names` has the usual names of both a user column and an item column."""
    return bool(usual_columns(names, "user") and usual_columns(names, "item"))


def is_amount(name: Hashable) -> bool:
    """Tell whether a column's name says that its values add up, as plays do and ratings do not."""
    return bool(columns_named([name], _ANY_AMOUNT))


def is_headerless(names: Sequence[Hashable]) -> bool:
    """Tell whether the names are 0, 1, ..., which a table gets if it has no header."""
    return list(names) == list(range(len(names)))


def format_names(names: Sequence[Hashable]) -> str:
    """Return the first few of `names` for a message, and how many more there are."""
    text = ", ".join(repr(name)[:_MAX_NAME_LENGTH] for name in names[:_MAX_NAMES_SHOWN])
    if len(names) > _MAX_NAMES_SHOWN:
        text += f" and {len(names) - _MAX_NAMES_SHOWN} more"
    return text


def find_columns(names: Sequence[Hashable], options: Options, table_name: str) -> dict[str, int]:
    """Return the position of each role's column, judging by the names alone.

    Beside the `ROLES`, the result may have the `ITEM_ATTRIBUTES`, and "sign" for a column that tells
    likes from dislikes.
    """
    positions = find_link_columns(names, options, table_name)
    if not all(kind in positions for kind in KINDS):
        raise unknown_ids_error(names, positions, table_name, unused_names(names, positions))

    for role in ITEM_ATTRIBUTES:
        candidates = usual_columns(names, role)
        if len(candidates) == 1 and candidates[0] not in positions.values():
            positions[role] = candidates[0]
    if _RECBOLE_LABEL in names and names.index(_RECBOLE_LABEL) not in positions.values():
        positions["sign"] = names.index(_RECBOLE_LABEL)
    return positions


def find_link_columns(names: Sequence[Hashable], options: Options, table_name: str) -> dict[str, int]:
    """Return the positions of those of the `ROLES` that the caller or the names tell."""
    if len(names) < 2:
        message = f"{table_name} needs a user column and an item column, but it has {len(names)} in all."
        if len(names) == 1:
            message += f" Its only column is {names[0]!r}. Was it read with the wrong separator?"
        raise DataError(message)
    if options.user is None:
        _refuse_personal_export(names, table_name)

    positions = _locate_given_columns(names, options, table_name)
    for role in ROLES:
        if role not in options.columns:
            position = _guess_column(names, role, positions.values(), table_name)
            if position is not None:
                positions[role] = position
    return positions


def _refuse_personal_export(names: Sequence[Hashable], table_name: str) -> None:
    if columns_named(names, _PERSONAL_EXPORT) and not person_columns(names):
        raise DataError(
            f"{table_name} is the export of one person's list, and has no user column. "
            "Use it as a basket: bipartite-rec recommend DATA --liked FILE, or read_basket."
        )


def _locate_given_columns(names: Sequence[Hashable], options: Options, table_name: str) -> dict[str, int]:
    positions = {
        role: locate_column(names, role, column, table_name)
        for role, column in options.columns.items()
        if column is not False
    }
    if len(set(positions.values())) < len(positions):
        raise DataError(f"Each of {', '.join(positions)} needs a column of its own in {table_name}.")
    return positions


def locate_column(names: Sequence[Hashable], role: str, column: Column, table_name: str) -> int:
    """Return the position of a column given by its name, by its name spelled loosely, or by its number."""
    matches = [position for position, name in enumerate(names) if name == column]
    if not matches and isinstance(column, str):
        matches = columns_named(names, re.escape(plain_name(column)))
    if len(matches) > 1:
        problem = f"{table_name} has {len(matches)} columns {column!r}. Pass a number:"
        raise ambiguity_error(problem, **{role: matches[0]})
    if matches:
        return matches[0]
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)

    problem = f"{table_name} has no column {column!r}. Its columns are {format_names(names)}: "
    usual_positions = usual_columns(names, role)
    if usual_positions:
        raise ambiguity_error(problem, "pass one of them, such as", **{role: names[usual_positions[0]]})
    raise ambiguity_error(problem, "pass one of them as", **{role: ...})


def _guess_column(
    names: Sequence[Hashable], role: str, taken: Collection[int], table_name: str
) -> int | None:
    """Return the position of the one column that fits `role` and is not `taken`, or None if none does."""
    # Without a header the position tells the role, but only if there are no more columns than roles.
    if is_headerless(names) and ROLES.index(role) < len(names) <= len(ROLES):
        candidates = [ROLES.index(role)]
    else:
        candidates = usual_columns(names, role)
    if role == "item" and candidates and plain_name(names[candidates[0]]) == "title":
        # Beside an id of an unknown name, a title may be the headline of a review.
        candidates = columns_named(names, _POSSIBLE_ITEM_ID) + candidates
    candidates = [position for position in candidates if position not in taken]

    if len(candidates) > 1:
        candidate_names = [names[position] for position in candidates]
        example = candidate_names[0] if len(set(candidate_names)) > 1 else candidates[0]
        raise ambiguity_error(
            f"The {role} column of {table_name} could be any of {format_names(candidate_names)}. "
            "Say which, such as",
            **{role: example},
        )
    return candidates[0] if candidates else None


def unused_names(names: Sequence[Hashable], positions: dict[str, int]) -> list[Hashable]:
    """Return the names of the columns that have a name, and no role in `positions`."""
    return [name for position, name in enumerate(names) if position not in positions.values() and name != ""]


def unknown_ids_error(
    names: Sequence[Hashable],
    positions: dict[str, int],
    table_name: str,
    candidates: Sequence[Hashable],
    *other_advice: str | Argument,
) -> DataError:
    """Return the error for a table whose user or item column is unknown. It suggests the `candidates`."""
    missing_roles = [role for role in KINDS if role not in positions]
    problem = f"Cannot tell the {' and '.join(missing_roles)} column of {table_name}. "
    columns = f"Its columns are {format_names(names)}: "
    if len(candidates) < len(missing_roles):
        return DataError(problem, *other_advice, columns, f"add one for the {missing_roles[-1]}.")
    examples = dict(zip(missing_roles, candidates, strict=False))
    return ambiguity_error(problem, *other_advice, columns, "say which, such as", **examples)
