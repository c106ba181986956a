"""Counts in words, for messages, displays and figures."""

import re


def counted(count: int, plural: str) -> str:
    """Return a count with its noun.

    >>> counted(1574, "items"), counted(1, "items"), counted(1, "communities"), counted(1, "movies")
    ('1,574 items', '1 item', '1 community', '1 movie')
    """
    if count != 1:
        return f"{count:,} {plural}"
    if plural.endswith("species"):
        return f"1 {plural}"
    singular = re.sub(r"(?<=it|or)ies$", "y", plural).removesuffix("s")
    return f"1 {singular}"
