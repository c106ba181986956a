"""A report's first sentences: what the data is, who is in its communities, and which model did best."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bipartite_rec.chance import Significance
from bipartite_rec.communities import Communities
from bipartite_rec.communities.evidence import ALPHA
from bipartite_rec.display.wording import NAME_SEPARATOR, Sides, has_names
from bipartite_rec.evaluation import Evaluation
from bipartite_rec.graph import Biadjacency
from bipartite_rec.plurals import counted, listed
from bipartite_rec.report.community_words import color_of, typical_names

_COMMUNITIES_INTRODUCED = 5
_EXAMPLES_NAMED = 2
# The model that the others must beat to be worth their while.
POPULARITY_MODEL = "GRM"


class Introduction(NamedTuple):
    """One community in a sentence, with its color."""

    text: str
    color: str


def data_finding(B: Biadjacency, sides: Sides) -> str:
    """Say how large the data is."""
    users = counted(len(B.users), sides[0])
    items = counted(len(B.items), sides[1])
    return f"It covers {users} and {items}, with {counted(B.matrix.nnz, 'links')} between them."


def community_finding(communities: Communities | None, sides: Sides) -> str:
    """Say whether there are communities that beat chance, and how many."""
    users, items = sides
    if communities is None:
        return (
            f"No real communities were found. The {users} and {items} do not form groups clearly enough to "
            "tell them from those in random data."
        )
    n_found = int(np.count_nonzero(communities.sizes > 1))
    n_convincing = len(_convincing_numbers(communities))
    text = (
        f"The data has real communities: groups of {users} that keep to the same {items} more than chance "
        f"would give. The search finds {n_found:,}"
    )
    if n_convincing < n_found:
        text += f", and {n_found - n_convincing:,} of them cannot be told from chance when taken alone"
    if n_convincing > _COMMUNITIES_INTRODUCED:
        text += f". The {_COMMUNITIES_INTRODUCED} largest follow"
    return f"{text}."


def _convincing_numbers(communities: Communities) -> list[int]:
    """Return the numbers of the communities that beat chance each on its own, the largest first."""
    evidence = communities.summary()["evidence"]
    return evidence.index[evidence == "beats chance"].tolist()


def introductions(communities: Communities, sides: Sides) -> list[Introduction]:
    """Say who and what is in each of the largest communities that beat chance."""
    numbers = _convincing_numbers(communities)[:_COMMUNITIES_INTRODUCED]
    users = _side_phrases(communities, numbers, "users", sides[0])
    items = _side_phrases(communities, numbers, "items", sides[1])
    user_notes = communities.notes(2, "users")
    item_notes = communities.notes(2, "items")
    entries = []
    for number in numbers:
        text = f"Community {number} has {users[number]} and {items[number]}."
        for noun, notes in zip(sides, (user_notes, item_notes), strict=True):
            if notes[number]:
                text += f" What marks its {noun}: {notes[number].replace(NAME_SEPARATOR, '; ')}."
        entries.append(Introduction(text, color_of(number)))
    return entries


def _side_phrases(communities: Communities, numbers: list[int], side_name: str, noun: str) -> dict[int, str]:
    """Describe one side of each community, as in "40 movies (such as “Alien” and “Fargo”)"."""
    side = communities.sides[0 if side_name == "users" else 1]
    counts = communities.summary()[side_name]
    examples = typical_names(communities, side, numbers, _EXAMPLES_NAMED)
    phrases = {}
    for number in numbers:
        phrases[number] = counted(counts[number], noun)
        if has_names(side) and examples[number]:
            names = listed([f"“{name}”" for name in examples[number]])
            phrases[number] += f" (such as {names})"
    return phrases


def nestedness_finding(tests: Sequence[Significance], sides: Sides) -> str:
    """Say so if the data was tested for nestedness, and is more nested than its shuffles."""
    for test in tests:
        if test.statistic == "nestedness" and test.p_value <= ALPHA:
            return (
                f"The data is more nested than chance would give: {sides[0]} with few links mostly keep to "
                f"{sides[1]} that those with many links have too."
            )
    return ""


def model_finding(evaluation: Evaluation, best: str, length: int, sides: Sides) -> str:
    """Say which model did best, and by how much it leads the next one and the popular items."""
    table = evaluation.table
    metric = f"ndcg@{length}"
    scores = table[metric]
    hit_rates = table[f"hitting_rate@{length}"]
    text = (
        f"Each of {len(table)} models was asked to predict links that were hidden from it. "
        f"{best} did "
        f"best: its lists of {length} {sides[1]} held {hit_rates[best]:.1%} of those links"
    )
    if best == POPULARITY_MODEL:
        text += f". It simply lists the most popular {sides[1]}, so personal lists gained nothing here."
    else:
        text += f", against {hit_rates[POPULARITY_MODEL]:.1%} for a list of the most popular {sides[1]}."

    second = scores.drop(best).idxmax()
    if scores[second] == scores[best]:
        return f"{text} {second} did just as well."
    text += (
        " The models are ranked by NDCG, a score for hits near the top of a list. "
        f"{best} has {scores[best]:.3f}"
    )
    if scores[second]:
        text += f", which is {scores[best] / scores[second] - 1:.1%} more than the runner-up, {second}"
    if evaluation.compare(best, metric)["high"][second] < 0:
        return f"{text}. That lead is too large to be chance."
    return f"{text}. That lead may be chance."
