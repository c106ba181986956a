"""A report's first sentences: what the data is, who is in its communities, and which model did best."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from bipartite_rec.chance import Significance
from bipartite_rec.communities import Communities
from bipartite_rec.communities.evidence import ALPHA
from bipartite_rec.display.wording import NAME_SEPARATOR, Sides, has_names
from bipartite_rec.evaluation import Evaluation
from bipartite_rec.graph import Biadjacency, Side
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
    evidence = communities.summary()["evidence"]
    n_convincing = int((evidence == "beats chance").sum())
    n_small = int((evidence == "too small").sum())
    n_weak = int((evidence == "weak").sum())
    sentences = [
        f"The data has real communities: groups of {users} that keep to the same {items} more than chance "
        "would give.",
        f"The search finds {counted(len(evidence), 'communities')}.",
    ]
    if n_small:
        sentences.append(f"Of these, {n_small:,} {_verb_for(n_small)} too small to judge one by one.")
    if n_weak:
        sentences.append(f"When tested one by one, {n_weak:,} {_verb_for(n_weak)} too weak to beat chance.")
    if n_convincing > _COMMUNITIES_INTRODUCED:
        sentences.append(f"These are the {_COMMUNITIES_INTRODUCED} largest that beat chance.")
    return " ".join(sentences)


def _verb_for(count: int) -> str:
    return "is" if count == 1 else "are"


def introductions(communities: Communities, sides: Sides) -> list[Introduction]:
    """Say who and what is in each of the largest communities that beat chance."""
    summary = communities.summary()
    introduced = summary[summary["evidence"] == "beats chance"].head(_COMMUNITIES_INTRODUCED)
    user_side, item_side = communities.sides
    users = _side_phrases(communities, user_side, introduced["users"], sides[0])
    items = _side_phrases(communities, item_side, introduced["items"], sides[1])
    user_notes = communities.notes(2, "users")
    item_notes = communities.notes(2, "items")
    entries = []
    for number in introduced.index:
        text = f"Community {number} has {users[number]} and {items[number]}."
        for noun, notes in zip(sides, (user_notes, item_notes), strict=True):
            if notes[number]:
                text += f" What marks its {noun}: {notes[number].replace(NAME_SEPARATOR, '; ')}."
        entries.append(Introduction(text, color_of(number)))
    return entries


def _side_phrases(communities: Communities, side: Side, counts: pd.Series, noun: str) -> dict[int, str]:
    """Describe one side of the communities in `counts`, as in "40 movies (such as “Alien” and “Fargo”)"."""
    numbers = counts.index.tolist()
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
                f"The data is more nested than chance would give. That is, {sides[0]} with few links keep to "
                f"the {sides[1]} of those with many links more often than in random data. On a scale from 0 "
                f"to 100, it scores {test.observed:.1f}, against {test.null.mean():.1f} by chance."
            )
    return ""


def model_finding(evaluation: Evaluation, length: int, sides: Sides, *, has_few_links: bool) -> str:
    """Say which model did best, and by how much it leads the next one and the popular items."""
    metric = f"ndcg@{length}"
    scores = evaluation.table[metric]
    best_score = scores.max()
    winners = scores.index[scores == best_score].tolist()
    sentences = [
        f"Each of {len(scores)} models was asked to predict links that were hidden from it, with lists of "
        f"{length} {sides[1]}.",
        "Their score, NDCG, runs from 0 to 1, and rewards hits near the top of a list.",
        f"{listed(winners)} did best, with {best_score:.3f}.",
    ]

    others = scores.drop(winners)
    if len(others):
        runner_up = others.idxmax()
        if others[runner_up]:
            lead = best_score / others[runner_up] - 1
            sentences.append(f"That is {lead:.1%} more than the runner-up, {runner_up}.")
        if has_few_links:
            sentences.append("But with so few hidden links, the differences are mostly chance.")
        elif evaluation.compare(winners[0], metric)["high"][runner_up] < 0:
            sentences.append("The lead is too large to be chance.")
        else:
            sentences.append("The lead may be chance.")

    popular_list = f"the most popular {sides[1]}"
    if POPULARITY_MODEL in winners:
        sentences.append(f"{POPULARITY_MODEL} simply lists {popular_list}, so no personal list did better.")
    else:
        sentences.append(f"Simply listing {popular_list} scores {scores[POPULARITY_MODEL]:.3f}.")
    return " ".join(sentences)
