"""Finding out what separates the cells of a text file.

The first lines are split by each usual separator. For a table, the separator that gives the most rows of one
width wins. For lists, whose rows differ in length, it is the one that splits the most rows. A tie is an error
that asks for ``sep=``.
"""

import re
from collections import Counter
from typing import NamedTuple

from bipartite_rec.io.options import ambiguity_error
from bipartite_rec.io.tables.cells import TOP_ROWS, Row
from bipartite_rec.io.tables.delimited import ONE_COLUMN, split_sample
from bipartite_rec.io.tables.hints import HeaderHints

# The separators are in order of preference. A space stands for any run of spaces and tabs.
_SEPARATORS = ("\t", "::", ";", "|", ",", " ")
_RARE_IN_TEXT = ("\t", "::")
# A shell passes \t on as two characters, and pandas' users write \s+.
_ALIASES = {"\\t": "\t", "\\s+": " "}

_SAMPLE_BYTES = 1 << 18
_SAMPLE_LINES = TOP_ROWS // 2
_MAX_ROWS_TO_HEADER = 10
_ROWS_CHECKED_FOR_PROSE = 3

# A separator that reveals a header counts double. The space gets a little less, so that it loses a tie.
_HEADER_FACTOR = 2
_HEADER_FACTOR_OF_SPACE = 1.9
# Names and dates hold spaces, so without a header the space must do far better than other separators.
_SPACE_FACTOR = 0.4
# Half a row decides a tie, and never outweighs a whole row.
_HALF_A_ROW = 0.5
# In a line such as "1 10 4,5" the spaces separate the cells, and the comma is a decimal mark.
_LINE_WITH_DECIMAL_COMMA = r"[^ ,;|]+ [^ ,;|]+ \d+,\d+( [^,;|]*)?"


class _Fit(NamedTuple):
    """How well a separator fits the sample. Fits compare as tuples, so the later fields break ties."""

    score: float
    is_unlike_prose: bool
    is_rare_in_text: bool


def choose_separator(data: bytes, name: str, sep: str | None, hints: HeaderHints | None) -> str:
    """Return the caller's `sep`, or else the one that fits best. Without `hints`, the text holds lists."""
    if sep is not None:
        return _ALIASES.get(sep, sep)
    # Decoding drops a character that the end of the sample cuts in two.
    start = data[:_SAMPLE_BYTES].decode(errors="ignore").encode()
    sample = b"\n".join(start.splitlines()[:_SAMPLE_LINES])
    if hints is None and _has_only_integers(sample):
        return " "
    candidates = _best_separators(sample, hints)
    if len(candidates) > 1:
        raise ambiguity_error(f"Cannot tell what separates the cells of {name}. Pass", sep=tuple(candidates))
    return candidates[0] if candidates else ONE_COLUMN


def _has_only_integers(sample: bytes) -> bool:
    without_comments = re.sub(rb"(?m)^[#%`].*", b"", sample)
    return re.fullmatch(rb"[\d\s]*", without_comments) is not None


def _best_separators(sample: bytes, hints: HeaderHints | None) -> list[str]:
    """Return the separators that tie for the best fit. There are none if nothing splits the rows."""
    rows_by_sep = {sep: _sample_rows(sample, sep) for sep in _SEPARATORS if sep.encode() in sample}
    fits = {sep: _measure_fit(rows, sep, hints) for sep, rows in rows_by_sep.items()}
    best_fit = max(fits.values(), default=None)
    if best_fit is None or not best_fit.score:
        return []
    best = [sep for sep, fit in fits.items() if fit == best_fit]
    if " " in best or " " not in rows_by_sep:
        return best

    # The space is in question too, if it splits rows that the winner leaves whole.
    best_rows = rows_by_sep[best[0]]
    unsplit_count = sum(len(row) == 1 and " " in row[0] for row in best_rows)
    if hints is None:
        space_fits_too = unsplit_count >= best_fit.score
    elif best[0] == "\t":
        # The space stands for tabs as well, so it would fit any title of as many words as there are columns.
        space_fits_too = False
    else:
        splits_more = _count_usual_width(rows_by_sep[" "]) > _count_usual_width(best_rows)
        space_fits_too = unsplit_count > 0 and splits_more and not _find_header(best_rows, hints)
    return [*best, " "] if space_fits_too else best


def _count_usual_width(rows: list[Row]) -> int:
    """Return how many of the rows with several cells have the most common width."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _find_header(rows: list[Row], hints: HeaderHints) -> Row | None:
    return next(filter(hints.names_columns, rows[:_MAX_ROWS_TO_HEADER]), None)


def _sample_rows(sample: bytes, sep: str) -> list[Row]:
    cells = split_sample(sample, sep)
    return cells.content_below(-1) or cells.top_rows


def _measure_fit(rows: list[Row], sep: str, hints: HeaderHints | None) -> _Fit:
    split_rows = [row for row in rows if len(row) > 1 and not _is_split_inside_quotes(row)]
    if hints is None:
        score = _score_for_lists(split_rows, sep)
    else:
        score = _score_for_table(rows, split_rows, sep, hints)
    return _Fit(
        score,
        is_unlike_prose=not _looks_like_prose(split_rows, sep),
        is_rare_in_text=sep in _RARE_IN_TEXT and all(len(row) > 2 for row in split_rows),
    )


def _is_split_inside_quotes(row: Row) -> bool:
    """Tell whether two cells have an odd number of quotes, as the halves of a quoted cell do."""
    return sum(cell.count('"') % 2 for cell in row) >= 2


def _score_for_lists(split_rows: list[Row], sep: str) -> float:
    """Return the number of rows that were split. Names hold spaces, so the space is only a last resort."""
    if sep == " " and split_rows:
        return _HALF_A_ROW
    return len(split_rows)


def _score_for_table(rows: list[Row], split_rows: list[Row], sep: str, hints: HeaderHints) -> float:
    """Return the number of rows of the most common width, weighted by what else speaks for `sep`."""
    header = _find_header(rows, hints)
    if header is not None:
        # A title above the header is no row of the table, even if it has as many words.
        title_rows = rows[: rows.index(header)]
        row_count = _count_usual_width([row for row in split_rows if row not in title_rows])
        if hints.asked():
            # A header with the very names that the caller asked for outweighs all rows of the sample.
            row_count += TOP_ROWS
        return row_count * (_HEADER_FACTOR_OF_SPACE if sep == " " else _HEADER_FACTOR)
    row_count = _count_usual_width(split_rows)
    if sep != " " or not split_rows:
        return row_count
    if re.fullmatch(_LINE_WITH_DECIMAL_COMMA, " ".join(split_rows[-1])):
        return row_count + _HALF_A_ROW
    return row_count * _SPACE_FACTOR


def _looks_like_prose(split_rows: list[Row], sep: str) -> bool:
    """Tell whether the first `sep` in the last rows has a space after it, or is a comma between digits."""
    neighbors = [row[0][-1:] + row[1][:1] for row in split_rows[-_ROWS_CHECKED_FOR_PROSE:]]
    if all(characters.endswith(" ") for characters in neighbors):
        return True
    return sep == "," and "".join(neighbors).isdigit()
