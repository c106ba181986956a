"""Counts in words, for messages, displays and figures."""

import re

# Each pattern matches the end of a plural, and the first that matches gives the singular.
_SINGULAR_ENDINGS = {
    r"(species|series|news)$": r"\1",
    r"men$": "man",
    r"(p)eople$": r"\1erson",
    r"(child)ren$": r"\1",
    r"\b(tax)a$": r"\1on",
    r"\b(gen)era$": r"\1us",
    r"(bacteri)a$": r"\1um",
    r"\b(fung|cact|loc)i$": r"\1us",
    r"\b(movie|cookie|rookie|selfie|smoothie|zombie|calorie|tie|pie|cache|niche)s$": r"\1",
    r"(wol|shel|cal|lea)ves$": r"\1f",
    r"(hero|potato|tomato|mosquito)es$": r"\1",
    r"(thes|analys|diagnos)es$": r"\1is",
    r"ies$": "y",
    r"(ss|sh|ch|x|\bbus|virus|status|campus)es$": r"\1",
    r"(?<!s)s$": "",
}


def counted(count: int, plural: str) -> str:
    """Return a count with its noun.

    >>> counted(1574, "items"), counted(1, "items"), counted(1, "countries"), counted(1, "women")
    ('1,574 items', '1 item', '1 country', '1 woman')
    """
    return f"{count:,} {singular(plural) if count == 1 else plural}"


def singular(plural: str) -> str:
    """Return the singular of an English noun. A noun that has no plural ending is returned as it is."""
    head, preposition, rest = plural.partition(" of ")
    if preposition and (singular_head := singular(head)) != head:
        return singular_head + preposition + rest
    for ending, replacement in _SINGULAR_ENDINGS.items():
        noun, n_replaced = re.subn(ending, replacement, plural, flags=re.IGNORECASE)
        if n_replaced:
            return noun.upper() if plural.isupper() else noun
    return plural


def listed(phrases: list[str]) -> str:
    """Join phrases as a sentence lists them.

    >>> listed(["ann"]), listed(["ann", "bob", "cy"])
    ('ann', 'ann, bob and cy')
    """
    if len(phrases) < 2:
        return "".join(phrases)
    return f"{', '.join(phrases[:-1])} and {phrases[-1]}"
