"""What results show in Jupyter."""

import html
import re

import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from bipartite_rec.recommenders import MODELS


def shown(result):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", result._repr_html_())).split())


def test_a_biadjacency_shows_its_size_attributes_and_rule():
    frame = pd.DataFrame({"user": ["<b>ann", "<b>ann"], "item": [1, 2], "rating": [5, 1]})
    B = br.Biadjacency.from_frame(frame, min_rating=3, titles={1: "Up"})
    for part in ("1 user, 2 items and 1 link.", "'<b>ann'", "title", "a rating of 3 or more", "1 pair"):
        assert part in shown(B)
    assert "<b>" not in B._repr_html_()


@pytest.mark.parametrize("name", sorted(MODELS.keys() - {"diffusion"}))
def test_a_model_shows_its_state_and_calls_that_run(name):
    links = br.to_frame(br.datasets.southern_women())
    G = br.from_frame(links.assign(time=1e9 + 86400 * np.arange(len(links))))
    model = MODELS[name]()
    assert "not fitted yet" in shown(model) and "model.fit(G)" in shown(model)
    assert "fitted on 18 users, 14 items and 89 links" in shown(model.fit(G))
    calls = re.findall(r"<code>(.*?)</code>", model._repr_html_())
    assert len(calls) == 4
    assert all(isinstance(eval(html.unescape(call), {"model": model}), pd.DataFrame) for call in calls)


def test_a_model_of_ones_own_displays_without_a_docstring_or_newcomers():
    class Flat(br.Recommender):
        def score_users(self, rows):
            return np.ones((len(rows), 14))

    text = shown(Flat().fit(br.datasets.southern_women()))
    assert "Flat()" in text and "recommend_for" not in text and "explain" not in text


@pytest.mark.parametrize(
    ("observed", "n_shuffles", "alternative", "words"),
    [
        (2, 99, "greater", "is higher than chance"),
        (2, 99, "two-sided", "is higher than chance"),
        (2, 99, "less", "not significantly lower"),
        (-1, 99, "less", "is lower than chance"),
        (-1, 99, "two-sided", "is lower than chance"),
        (-1, 99, "greater", "not higher than chance but lower"),
        (0.5, 99, "greater", "not significantly higher"),
        (0.5, 99, "two-sided", "does not differ"),
        (2, 9, "greater", "too few"),
    ],
)
def test_a_significance_gives_its_verdict_in_words(observed, n_shuffles, alternative, words):
    result = br.Significance(observed, np.linspace(0, 1, n_shuffles), "<i>", alternative=alternative)
    assert words in result.verdict and result.verdict in shown(result) and "<i>" not in result._repr_html_()


def test_a_comparison_shows_its_measures_and_a_small_table():
    small = br.compare([{1, 2}, {3, 4}], {1: "<x>", 2: "<x>", 3: "y", 4: "y"})
    assert "1.000" in shown(small) and "<x>" in shown(small) and "<x>" not in small._repr_html_()
    large = br.compare([{node} for node in range(99)], [set(range(99))])
    assert "comparison.table" in shown(large) and len(large._repr_html_()) < 1500


def test_a_hierarchy_shows_its_levels_or_why_it_has_none():
    B, _ = br.datasets.planted(400, 200, 6000, communities=4)
    levels = br.hierarchy(B)
    sizes = levels[0].sizes
    assert "1 level. The communities beat chance" in shown(levels)
    assert f"0 4 {sizes.max()} {sizes.min()}" in shown(levels)
    assert "No communities beat chance" in shown(br.hierarchy(br.randomize(B)))
