"""The names that a column cannot have if it is to become a node attribute."""

from collections.abc import Hashable

from bipartite_rec.errors import DataError

# The graph keeps its sides, ids, dislikes and repeated events under these names.
RESERVED_NAMES = ("bipartite", "disliked", "occurrences", "user_id", "item_id")


def require_free_attribute_name(name: Hashable, origin_name: str) -> None:
    """Refuse a column of the table `origin_name` whose name the graph itself uses for an attribute."""
    if name in RESERVED_NAMES:
        raise DataError(
            f"The column {name!r} of {origin_name} cannot become an attribute, because the graph itself "
            "uses that name. Rename the column, or remove it."
        )
