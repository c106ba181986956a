"""A report's first sentences: what the data is, who is in its communities, and which model did best."""

from typing import NamedTuple

import numpy as np

from bipartite_rec.communities import Communities
from bipartite_rec.display.wording import Sides, has_names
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
    return f"The data has {counted(B.matrix.nnz, 'links')} between {users} and {items}."


def community_finding(communities: Communities | None, sides: Sides) -> str:
    """Say whether there are communities that beat chance, and how many."""
    users, items = sides
    if communities is None:
        return (
            f"No real communities were found. The {users} and {items} do not form groups clearly enough to "
            "tell them from those in random data."
        )
    count = int(np.count_nonzero(communities.sizes > 1))
    text = (
        f"The data has {counted(count, 'real communities')}: groups of {users} that keep to the same {items} "
        "more than chance would give."
    )
    if count > _COMMUNITIES_INTRODUCED:
        text += f" These are the {_COMMUNITIES_INTRODUCED} largest."
    return text


def introductions(communities: Communities, sides: Sides) -> list[Introduction]:
    """Say who and what is in each of the largest communities."""
    numbers = np.flatnonzero(communities.sizes > 1)[:_COMMUNITIES_INTRODUCED].tolist()
    user_phrases = _side_phrases(communities, numbers, "users", sides[0])
    item_phrases = _side_phrases(communities, numbers, "items", sides[1])
    return [
        Introduction(f"Community {number} has {users}, and {items}.", color_of(number))
        for number, users, items in zip(numbers, user_phrases, item_phrases, strict=True)
    ]


def _side_phrases(communities: Communities, numbers: list[int], side_name: str, noun: str) -> list[str]:
    """Describe one side of each community, as in "40 movies such as Alien and Fargo (more often Horror)"."""
    side = communities.sides[0 if side_name == "users" else 1]
    counts = communities.summary()[side_name]
    notes = communities.notes(2, side_name)
    examples = typical_names(communities, side, numbers, _EXAMPLES_NAMED)
    phrases = []
    for number in numbers:
        phrase = counted(counts[number], noun)
        if has_names(side) and examples[number]:
            names = listed([f"“{name}”" for name in examples[number]])
            phrase += f" such as {names}" if counts[number] > len(examples[number]) else f", {names}"
        if notes[number]:
            phrase += f" (more often than elsewhere: {notes[number]})"
        phrases.append(phrase)
    return phrases


def model_finding(evaluation: Evaluation, best: str, length: int, sides: Sides) -> str:
    """Say which model did best, and by how much it leads the next one and the popular items."""
    table = evaluation.table
    metric = f"ndcg@{length}"
    scores = table[metric]
    hit_rates = table[f"hitting_rate@{length}"]
    text = (
        f"{len(table)} recommendation models were asked to predict links that were hidden from them. "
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
        f" By NDCG, a score that also rewards hits near the top of a list, it has {scores[best]:.3f}, "
        "and the "
        f"runner-up {second} has {scores[second]:.3f}."
    )
    if evaluation.compare(best, metric)["high"][second] < 0:
        return f"{text} That lead is too large to be chance."
    return f"{text} That lead may be chance."
