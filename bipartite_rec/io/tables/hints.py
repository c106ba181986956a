"""What the caller knows about a table's header before the file is read."""

from collections.abc import Callable, Collection, Hashable, Sequence
from typing import NamedTuple

from bipartite_rec.io.columns import is_link_header, plain_name
from bipartite_rec.io.tables.cells import Row, is_word, trimmed


class HeaderHints(NamedTuple):
    """What helps to find a table's header.

    Attributes
    ----------
    header
        Whether the table has a header, or None if the caller did not say.
    columns
        The columns that the caller asked for, by name or by number.
    is_usual
        A function that tells whether a row has the usual names for this kind of table.
    ask
        Whether a first row in doubt raises a question. Otherwise it is data, which does no harm in a
        catalog: a header is then an id that no item has.
    """

    header: bool | None = None
    columns: Collection[Hashable] = ()
    is_usual: Callable[[Sequence[Hashable]], bool] = is_link_header
    ask: bool = True

    def asked(self) -> set[str]:
        """Return the plain names of the columns that the caller asked for by name."""
        return {plain_name(name) for name in self.columns if isinstance(name, str)}

    def names_columns(self, row: Row) -> bool:
        """Tell whether a row has the names that the caller asked for, or else the usual ones."""
        if self.header is False:
            return False
        names = trimmed(row)
        if len(names) < 2:
            return False
        asked_names = self.asked()
        if asked_names:
            return asked_names <= set(map(plain_name, names))
        return all(is_word(name) for name in names if name) and self.is_usual(names)
