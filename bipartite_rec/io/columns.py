"""Which column of a table holds the users, the items, the ratings and the times."""

import re
from collections.abc import Hashable, Sequence
from numbers import Integral

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.io.options import ROLES, Column, Options, ambiguity_error

_MOST_LISTED = 8
_USER = "user|customer|client|member|reviewer|reader|listener|viewer|visitor|buyer|shopper|person|student"
_ITEM = "item|movie|film|product|book|artist|song|track|album|game|anime|business|article|recipe|course"
_ID = "(id|ids|idx|index|no|number|key|code)?"
_AMOUNT = "weight|(play|listen|view)?count|plays|listens|quantity"
# For each role, the usual names in falling order of preference.
_USUAL_NAMES = {
    "user": (f"({_USER}){_ID}|uid", f"({_USER})name", f"(plant|host|author|source)(s|name|species|{_ID})"),
    "item": (
        f"({_ITEM}){_ID}|iid|isbn|asin|sku|stockcode",
        "parentasin",
        f"({_ITEM})(name|title)|title",
        f"(pollinator|parasite|paper|target)(s|name|species|{_ID})",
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
AMOUNTS = f"(total|n|num)?({_AMOUNT}|views|visits|clicks|purchases|units)|.*(count|quantity|qty|amount)s?"
_OTHER_ID = r"(?!review|order|invoice|transaction|session|row|event|.*paid|.*valid).+id|.*(asin|sku|isbn\d*)"


def plain_name(name: Hashable) -> str:
    """A header without case, punctuation or RecBole's type: "User-ID" and "user_id:token" are "userid"."""
    return re.sub(r":(token|float)(_seq)?\s*$|[\W_]", "", str(name).casefold())


def columns_named(names: Sequence[Hashable], *patterns: str) -> list[int]:
    """The positions of the columns whose plain name fits the first of the `patterns` that any does."""
    plain = [plain_name(name) for name in names]
    for pattern in map(re.compile, patterns):
        if found := [position for position, name in enumerate(plain) if pattern.fullmatch(name)]:
            return found
    return []


def usual_columns(names: Sequence[Hashable], *roles: str) -> list[int]:
    """The positions of the columns with the most usual name for one of the `roles`, or of any role."""
    return columns_named(names, *(name for role in roles or _USUAL_NAMES for name in _USUAL_NAMES[role]))


def names_links(names: Sequence[Hashable]) -> bool:
    return bool(usual_columns(names, "user") and usual_columns(names, "item"))


def listed(names: Sequence[Hashable]) -> str:
    """Names for a message."""
    more = len(names) - _MOST_LISTED
    return ", ".join(repr(name)[:60] for name in names[:_MOST_LISTED]) + (f" and {more} more" * (more > 0))


def is_headless(names: Sequence[Hashable]) -> bool:
    return list(names) == list(range(len(names)))


def find_columns(names: Sequence[Hashable], options: Options, source: str) -> dict[str, int]:
    """The position of each role's column. A table with no header has the `names` 0, 1, ..."""
    if len(names) < 2:
        raise DataError(f"{source} needs a user column and an item column, but it has {len(names)} in all.")
    given = options.columns
    has_users = "user" in given or columns_named(names, *_USUAL_NAMES["user"][:2])
    if not has_users and columns_named(names, "letterboxduri|exclusiveshelf|const"):
        advice = "Use it as a basket: bipartite-rec recommend DATA --liked FILE, or read_basket."
        raise DataError(f"{source} is the export of one person's list, and has no user column. {advice}")
    found = {role: _locate(names, role, own, source) for role, own in given.items() if own is not False}
    if len(set(found.values())) < len(found):
        raise DataError(f"Each of {', '.join(found)} needs a column of its own in {source}.")
    for position, role in enumerate(ROLES):
        if role in given:
            continue
        # With no header, position tells, but not beyond four columns.
        by_position = [position] * (is_headless(names) and position < len(names) <= len(ROLES))
        candidates = by_position or usual_columns(names, role)
        if role == "item" and candidates and plain_name(names[candidates[0]]) == "title":
            # Beside an id of an unknown name, a title may be a review's headline.
            candidates = columns_named(names, _OTHER_ID) + candidates
        candidates = [candidate for candidate in candidates if candidate not in found.values()]
        if len(candidates) > 1:
            rivals = [names[candidate] for candidate in candidates]
            problem = f"The {role} column of {source} could be any of {listed(rivals)}. Say which, such as"
            raise ambiguity_error(problem, **{role: rivals[0] if len(set(rivals)) > 1 else candidates[0]})
        if candidates:
            found[role] = candidates[0]
    _require_ids(names, found, source)
    for role in ("title", "genres"):
        if len(extra := usual_columns(names, role)) == 1 and extra[0] not in found.values():
            found[role] = extra[0]
    if "label:float" in names and names.index("label:float") not in found.values():
        found["sign"] = names.index("label:float")  # RecBole marks a negative example with 0
    return found


def _locate(names: Sequence[Hashable], role: str, column: Column, source: str) -> int:
    """A column by its name, by its name spelled loosely, or by its number."""
    exact = [position for position, name in enumerate(names) if name == column]
    found = exact or (columns_named(names, re.escape(plain_name(column))) if isinstance(column, str) else [])
    if len(found) > 1:
        raise ambiguity_error(
            f"{source} has {len(found)} columns {column!r}. Pass a number:", **{role: found[0]}
        )
    if found:
        return found[0]
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    likely = usual_columns(names, role) or [min(ROLES.index(role), len(names) - 1)]
    problem = f"{source} has no column {column!r}. Its columns are {listed(names)}: pass one of them, such as"
    raise ambiguity_error(problem, **{role: names[likely[0]]})


def _require_ids(names: Sequence[Hashable], found: dict[str, int], source: str) -> None:
    if not (lacking := [role for role in ROLES[:2] if role not in found]):
        return
    free = [name for position, name in enumerate(names) if position not in found.values() and name != ""]
    problem: list[str | Argument] = [f"Cannot tell the {' and '.join(lacking)} column of {source}. "]
    if len(names) > 2 and not found.keys() & {"rating", "time"}:
        problem += ["If it is a matrix of users x items, pass ", Argument("format", "incidence"), ". "]
    advice = "say which, such as" if free else f"add one for the {lacking[0]}"
    examples = dict(zip(lacking, free, strict=False))
    raise ambiguity_error(*problem, f"Its columns are {listed(names)}: {advice}", **examples)
