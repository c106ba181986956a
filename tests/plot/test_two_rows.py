import re
from itertools import combinations, groupby

import numpy as np
import pytest
from hypothesis import given

import bipartite_rec as br
from bipartite_rec.plot.content.excerpts import choose_excerpt
from bipartite_rec.plot.drawing.crossings import count_crossings, few_crossings
from tests.figures import assert_clean, marks, movie_groups, movies, planted, segments, texts, wording
from tests.strategies import link_matrices


@given(link_matrices(7))
def test_crossings_are_counted_pair_by_pair(A):
    pairs = combinations(np.argwhere(A), 2)
    assert count_crossings(A) == sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in pairs)


def test_a_shuffled_path_is_untangled():
    rng = np.random.default_rng(0)
    A = (np.eye(10, 11) + np.eye(10, 11, 1))[rng.permutation(10)][:, rng.permutation(11)]
    assert count_crossings(A[np.ix_(*few_crossings(A, 0))]) == 0


def test_southern_women_are_drawn_whole_with_few_crossings():
    B = br.Biadjacency.from_graph(br.datasets.southern_women())
    A = B.matrix.toarray()
    assert count_crossings(A[np.ix_(*few_crossings(A, 0))]) < 0.5 * count_crossings(A)
    ax = br.plot.bipartite(B)
    assert len(segments(ax)[0]) == 89
    assert all(name in wording(ax) for name in B.users)


@pytest.mark.parametrize(("key", "name"), [("Fargo", "Fargo"), ("user:5", "user 5")])
def test_the_surroundings_of_a_node(key, name):
    ax = br.plot.bipartite(movies(), movie_groups(), around=key)
    assert_clean(ax)
    assert name in texts(ax) and "left out" in wording(ax)


def excerpt_around(B, node, seed=0):
    return choose_excerpt(B, B.nodes.index(node), np.empty(0, int), ("users", "items"), seed)


def test_every_neighbor_has_the_same_chance_to_be_drawn():
    B, _ = br.datasets.planted(120, 20, 800, communities=3)
    fans = np.flatnonzero(B.matrix.toarray()[:, 0])
    excerpts = [excerpt_around(B, "item:0", seed) for seed in range(200)]
    shares = np.bincount(np.concatenate([excerpt.users for excerpt in excerpts])) / 200
    assert np.array_equal(np.flatnonzero(shares), fans)
    assert shares[fans] == pytest.approx(16 / len(fans), abs=0.14)
    assert excerpts[0].caption.startswith(f"16 of its {len(fans)} users, chosen at random")
    assert np.array_equal(excerpt_around(B, "item:0").users, excerpts[0].users)


@pytest.mark.parametrize(("node", "side"), [("item:E8", "items"), ("user:Flora Price", "users")])
def test_the_peers_are_those_of_similar(node, side):
    B = br.Biadjacency.from_graph(br.datasets.southern_women())
    excerpt = excerpt_around(B, node)
    peers = getattr(B, side)[getattr(excerpt, side)[1:]].tolist()
    assert peers and peers == br.similar(B, node, len(peers))["target"].tolist()
    assert "random" not in excerpt.caption


def test_a_node_without_links_is_drawn_alone():
    B = br.Biadjacency.from_scipy([[1, 1, 0], [1, 0, 0]])
    assert "It has no links. The rest" in wording(br.plot.bipartite(B, around="item:2"))


def test_an_id_of_both_sides_is_refused():
    with pytest.raises(br.DataError, match="'user:5' or 'item:5'"):
        br.plot.bipartite(movies(), movie_groups(), around=5)


@given(link_matrices(8))
def test_groups_stay_together_in_one_order_on_both_sides(A):
    groups = np.arange(sum(A.shape)) * 7 % 3
    rows, columns = few_crossings(A, 0, groups)
    runs = [[group for group, _ in groupby(side)] for side in (groups[rows], groups[len(A) + columns])]
    assert all(len(run) == len(set(run)) for run in runs)
    assert [g for g in runs[0] if g in runs[1]] == [g for g in runs[1] if g in runs[0]]


def test_modules_are_drawn_together_and_keyed():
    ax = br.plot.bipartite(br.datasets.southern_women())
    xy, colors = marks(ax)
    for row in np.unique(xy[:, 1]):
        assert len(list(groupby(map(tuple, colors[xy[:, 1] == row])))) == 4
    assert {"users", "items", "0", "1", "2", "3"} <= set(texts(ax))


def test_the_sample_is_blind_to_the_communities():
    B, truth = planted()
    drawn = [
        br.plot.bipartite(B, groups.named(dict.fromkeys(range(len(groups)), "a")), labels=True, caption=False)
        for groups in (truth, br.bsscd(B))
    ]
    names = [set(re.findall(r"(?:user|item) \d+", wording(ax))) for ax in drawn]
    assert names[0] == names[1] and len(names[0]) == 41
    here, in_all = map(int, re.search(r"(\d+)% here, (\d+)% in all", drawn[0].get_label()).groups())
    assert abs(here - in_all) < 15


@pytest.mark.parametrize("draw", [br.plot.bipartite, br.plot.communities])
def test_a_heavy_link_is_wide(draw):
    ax = draw(br.Biadjacency.from_scipy([[87, 1], [1, 2]]), weight="rating")
    widths = np.sort(segments(ax)[1])
    assert widths[-1] > 4 * widths[0] and widths[2] > widths[1] and "1 to 87" in ax.get_label()
