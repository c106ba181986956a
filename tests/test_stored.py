"""Files that a release wrote open whole, and give what they gave. Each folder is named for its commit."""

import json
from pathlib import Path

import pandas as pd
import pytest

import bipartite_rec as br

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.npz")), ids=lambda p: f"{p.parent.name}/{p.stem}")
def test_a_stored_model_gives_the_lists_that_it_gave(path):
    model, lists = br.load_model(path), pd.read_csv(path.with_name("lists.csv"))
    expected = lists[lists["file"] == path.name]
    found = pd.concat([model.recommend_all(5, model.graph.users[::5]), model.recommend_for([1, 7, 20], 5)])
    assert found["item"].tolist() == expected["item"].tolist()
    assert found["score"].tolist() == pytest.approx(expected["score"].tolist(), rel=1e-4)
    assert model.graph.item_side.titles[0] == "Amélie (2001)"


@pytest.mark.parametrize("path", sorted(STORED.glob("*/communities.csv")), ids=lambda p: p.parent.name)
def test_stored_communities_hold_what_they_held(path):
    groups, expected = br.Communities.load(path), json.loads(path.with_suffix(".json").read_text())
    assert [sorted(members) for members in groups] == expected["members"]
    assert groups.modularity == expected["modularity"]
