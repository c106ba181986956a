import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

import bipartite_rec as br


def assert_as_scikit_learn(a, b):
    found = br.compare(dict(enumerate(a)), pd.Series(b))
    assert (found.ami, found.ari) == pytest.approx(
        (adjusted_mutual_info_score(a, b), adjusted_rand_score(a, b)), abs=1e-9
    )
    assert found.table.to_numpy().tolist() == pd.crosstab(np.array(a), np.array(b)).to_numpy().tolist()


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=1, max_size=30))
def test_it_equals_scikit_learn(pairs):
    assert_as_scikit_learn(*map(list, zip(*pairs, strict=True)))


def test_it_equals_scikit_learn_on_large_and_lone_communities():
    rng = np.random.default_rng(0)
    a = rng.zipf(1.8, 120_000) % 40
    assert_as_scikit_learn(a, np.where(rng.random(len(a)) < 0.5, a // 2, rng.integers(0, 9, len(a))))
    assert_as_scikit_learn(np.arange(50), np.arange(50) // 7)


def test_the_table_has_each_partitions_own_labels_and_the_nodes_of_both():
    groups = br.leiden(br.Biadjacency.from_scipy([[1, 1, 0], [0, 0, 1]])).named({0: "big"})
    found = br.compare(
        groups, {"item:0": "jazz", "item:1": "pop", "item:2": "pop", "user:0": None, 9: "folk"}
    )
    assert found.table.to_dict("index") == {"big": {"jazz": 1, "pop": 1}, 1: {"jazz": 0, "pop": 1}}
    with pytest.raises(br.DataError, match="share no node"):
        br.compare(groups, [{7, 8}])
