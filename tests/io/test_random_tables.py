"""A table of awkward ids under any title gives its links or a `DataError`, and never other links."""

import csv
import io
import random
import re
from collections import Counter
from typing import NamedTuple

import bipartite_rec as br
from tests.links import links

USER_NAMES = ["user", "student"]
ITEM_NAMES = ["item", "book", "title"]
NUMBERS = ["007", "7", "1.5"]
NO_VALUES = ["NA", "-"]
WITH_SEPARATORS = ["Ann Lee", "Matrix, The", "a;b", "a|b", "a\tb", "a::b"]
AWKWARD = [*USER_NAMES, *ITEM_NAMES, *NUMBERS, *NO_VALUES, *WITH_SEPARATORS]
AWKWARD += ["rating", "#python", "# c", "é", 'say "hi"', '12"', "two\nlines", "x"]
# In these titles "{sep}" is the table's separator, and "{pad}" fills a line up to the table's width.
TITLES = [
    "My ratings\n",
    "Ratings\n",
    "# made by me, today\n",
    "Ratings of 2024\n\n",
    "Orders, March 2024\n",
    "Orders, March 2024\n\n",
    "Orders{sep}March\n",
    "Exported{sep}2024-03-01\n\n",
    "Exported:{sep}today\n",
    "Sales; north, south, and west\n",
    "Shop report\nMarch, 2024\nAll branches\n\n",
    "Shop report\nAll branches\n",
    "Shop report{pad}\n",
    "Shop report{pad}\n{pad}\n",
    '"Orders, March 2024"{pad}\nAll branches{pad}\n{pad}\n',
    "sep={sep}\n",
]


class Table(NamedTuple):
    title: str
    header: list
    rows: list
    sep: str
    text: str


def random_table(rng):
    sep = rng.choice(",;\t| ")
    width = rng.choice([2, 3])
    header = rng.choice([["user", "item", "rating"][:width], []])
    ids = [*rng.sample(AWKWARD, rng.randint(1, len(AWKWARD))), "ann", "bob", "tea"]
    row_count = rng.choice([2, 5, 20, 300])
    rows = [[*rng.choices(ids, k=2), rng.randint(1, 5)][:width] for _ in range(row_count)]
    title = rng.choice(["", "", "", "", *TITLES]).format(sep=sep, pad=sep * (width - 1))

    text = io.StringIO()
    text.write(title)
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
    writer = csv.writer(text, delimiter=sep, quoting=quoting, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows([header, *rows] if header else rows)
    return Table(title, header, rows, sep, text.getvalue())


def true_links(table):
    last_ratings = {(row[0], row[1]): row[2] if len(row) == 3 else None for row in table.rows}
    return {(str(user), str(item), rating) for (user, item), rating in last_ratings.items()}


def other_reading(table, options):
    """Name the other table that has the very same bytes, if there is one that the options allow."""
    width = len(table.rows[0])
    first, *others = table.rows
    if table.header in table.rows:
        return "two files joined, each with its header"
    if table.header:
        return None
    if table.sep == " " and re.search(r'(?<!")a\tb', table.text):
        return "a table that is separated by tabs"
    title_lines = [line.strip(" ") for line in table.title.splitlines()]
    title_rows = csv.reader(title_lines, delimiter=table.sep)
    if any(len(row) == width and all(row[:2]) for row in title_rows):
        return "a title line that fills a row of the table"
    if width == 2 and "header" not in options:
        if set(first) & set(USER_NAMES) and set(first) & set(ITEM_NAMES):
            return "a header with the usual names"
        if all(cell in NUMBERS + NO_VALUES for row in others for cell in row):
            return "a header above numbers"
    return None


def outcome(seed, write):
    """Read one random table, and say how it went."""
    rng = random.Random(seed)
    table = random_table(rng)
    options = rng.choice([{}, {"user": 0, "item": 1}, {"header": bool(table.header)}])
    try:
        B = br.Biadjacency.read(write(table.text), drop_missing=False, **options)
    except br.DataError:
        return "refused"
    found = {(str(user), str(item), rating) for user, item, rating in links(B, "rating")}
    if found == true_links(table):
        return "right"
    return other_reading(table, options) or f"misread: seed {seed}"


def test_a_random_table_gives_its_links_or_a_data_error(write):
    outcomes = Counter(outcome(seed, write) for seed in range(300))
    assert not [name for name in outcomes if name.startswith("misread")]
    assert outcomes["right"] > 0.7 * outcomes.total()
