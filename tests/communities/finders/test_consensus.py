import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br


def test_seeds_agree_at_no_loss_of_modularity(shared_data):
    B = br.Biadjacency.read(shared_data / "lastfm-2k" / "user_artists.dat")
    one = br.consensus(B, seed=11)
    other = br.consensus(B, seed=12)
    runs = [br.leiden(B, seed=seed) for seed in range(5)]
    assert br.compare(one, other).ami >= 0.9 > br.compare(*runs[:2]).ami
    assert min(one.modularity, other.modularity) >= np.mean([run.modularity for run in runs])
    assert one.stability.between(0, 1).all()
    labels = pd.Series(one.membership)
    firm, loose = (
        br.compare(labels[kept], runs[0]).ami for kept in (one.stability > 0.9, one.stability < 0.5)
    )
    assert firm > 0.9 > 0.7 > loose


def test_only_the_node_between_two_cliques_wavers():
    stability = br.consensus(nx.barbell_graph(5, 1), runs=40).stability
    assert (stability.drop(5) == 1).all()
    assert 0.2 < stability[5] < 0.8


@pytest.mark.parametrize("A", [[[0, 0]], [[2, 0], [0, 3]]])
def test_the_smallest_graphs_are_as_leiden_has_them(A):
    B = br.Biadjacency.from_scipy(A)
    weight = "rating" if B.link_values else None
    assert br.consensus(B, weight=weight) == br.leiden(B, weight=weight)
    assert br.leiden(B).stability is None
