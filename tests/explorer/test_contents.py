"""What the page holds, without a browser."""

import copy
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial import KDTree

import bipartite_rec as br
from bipartite_rec.communities import result
from tests.definitions import item_similarities
from tests.explorer.pages import contents_of, lists_of, positions_of, unpacked
from tests.figures import ODD, movies


def planted():
    return br.datasets.planted(300, 200, 3000, communities=4)[0]


def test_every_linked_film_is_on_a_small_page(film_page):
    B = movies()
    assert set(film_page.nodes) == {B.item_side.nodes[item] for item in B.matrix.indices}
    assert len(film_page.html.encode()) < 2.5e6
    assert "All 7,939 items with links. Left out: 1,127" in film_page.html


@pytest.mark.parametrize(
    "options", [{}, {"onto": "users"}, {"max_nodes": 300}, {"weight": "rating"}], ids=str
)
def test_the_neighbors_are_those_of_the_call_that_the_page_names(options):
    G = br.subset(movies(), users=movies().users[:40])
    page = br.plot.explore(G, **options)
    table = eval(contents_of(page)["neighborSource"], {"br": br, "G": G, "page": page})
    kind = options.get("onto", "items").removesuffix("s")
    rows_by_source = dict(iter(table[table["score"] > 0].groupby("source")))
    for node, listed in lists_of(page).items():
        rows = rows_by_source.get(int(node.partition(":")[2]), table[:0])
        # Nodes with the same links tie, and rounding may put them in either order.
        for target, score in zip(rows["target"], rows["score"], strict=True):
            assert listed.get(f"{kind}:{target}", min(listed.values())) == pytest.approx(score, rel=1e-4)
        assert np.allclose(list(listed.values())[:10], rows["score"], rtol=1e-4)
    assert ("The 300 most popular of" in page.html) == ("max_nodes" in options)


@given(arrays(bool, (7, 9)), st.integers(1, 3))
def test_the_lists_follow_the_definition(A, min_shared):
    page = br.plot.explore(br.Biadjacency.from_scipy(A), [], min_shared=min_shared)
    shared = A.T.astype(int) @ A
    similarities = item_similarities(A) if A.any() else None
    counts = []
    for node, listed in lists_of(page).items():
        i = int(node.removeprefix("item:"))
        others = [j for j in range(9) if j != i and shared[i, j] >= min_shared]
        assert set(listed) <= {f"item:{j}" for j in others}
        for j in others:
            assert listed.get(f"item:{j}", 0) == pytest.approx(max(similarities[i, j], 0), abs=2e-3)
        counts += [shared[i, int(other.removeprefix("item:"))] for other in listed]
    assert unpacked(contents_of(page)["arrays"]["shared"], "<i4").tolist() == counts
    assert len(np.unique(positions_of(page), axis=0)) == A.any(axis=0).sum()


def test_neighbors_lie_close(film_page):
    xy = positions_of(film_page)
    place = {node: at for at, node in enumerate(film_page.nodes)}
    nearest = KDTree(xy).query(xy, 51)[1]
    is_near = [
        place[other] in nearest[place[node]]
        for node, neighbors in lists_of(film_page).items()
        for other in list(neighbors)[:10]
    ]
    assert np.mean(is_near) > 0.52  # what openTSNE reaches on the same lists


def test_a_map_of_items_gives_no_one_away():
    A = np.pad(planted().matrix.toarray(), ((0, 1), (0, 400)))
    A[np.arange(360) % 300, 200 + np.arange(360)] = 1
    A[-1, 560:] = 1  # forty items that only the last user has
    A[-1, :2] = 1
    B = br.Biadjacency.from_scipy(A, users=[f"person{n:03}" for n in range(301)])
    B = replace(B, item_side=replace(B.item_side, attributes={"owner": np.full(600, "a@secret", object)}))
    page = br.plot.explore(B)
    assert "person0" not in page.html and "person300" not in page.html and "secret" not in page.html

    private_items = np.array([page.nodes.index(f"item:{item}") for item in range(560, 600)])
    lists = lists_of(page)
    contents = contents_of(page)
    assert not any(lists[page.nodes[node]] for node in private_items)
    assert (unpacked(contents["arrays"]["community"], "<i4")[private_items] == -1).all()
    birank = next(coloring for coloring in contents["colorings"] if coloring["name"] == "birank")
    assert np.isnan(unpacked(birank["values"])[private_items]).all()
    assert "person300" in br.plot.explore(B, onto="users").html


def test_communities_say_what_summary_says(film_page, film_levels):
    tree = contents_of(film_page)["communities"]
    summaries = [level.summary() for level in film_levels]
    notes = [level.notes(2) for level in film_levels]
    assert {community["path"].count(".") for community in tree} == {0, 1}
    for community in tree:
        depth = community["path"].count(".")
        number = int(community["path"].rpartition(".")[2])
        row = summaries[depth].loc[number]
        said = " ".join(community["evidence"])
        assert f"{row['users']:,} users and {row['items']:,} item" in said
        assert f"{row['inside']:.0%} of their links stay inside, against {row['chance']:.0%}" in said
        assert ("It beats chance" in said) == (row["evidence"] == "beats chance")
        assert community["note"] == notes[depth][number]


def test_a_finer_level_of_a_large_graph_is_not_tested_unasked(monkeypatch):
    monkeypatch.setattr(result, "_MAX_LINKS_TESTED_UNASKED", 10)
    B = planted()
    levels = [br.leiden(B), br.leiden(B, resolution=4)]
    tree = contents_of(br.plot.explore(B, levels))["communities"]
    parts = [community for community in tree if community["parent"] >= 0]
    assert any("It was not tested against chance." in part["evidence"] for part in parts)


def test_noise_has_no_communities_and_labels_move_nothing():
    B = planted()
    noise = contents_of(br.plot.explore(br.randomize(B)))
    assert not noise["communities"] and "No communities beat chance" in noise["verdict"]
    page = br.plot.explore(B, {node: at % 3 for at, node in enumerate(B.nodes)})
    assert "do not beat chance" in contents_of(page)["verdict"]
    assert np.array_equal(positions_of(page), positions_of(br.plot.explore(B)))


def test_colors_and_sizes_are_the_callers():
    B = planted()
    page = br.plot.explore(
        B, color="clustering", size={node: at for at, node in enumerate(B.item_side.nodes)}
    )
    contents = contents_of(page)
    assert contents["coloring"] == contents["colorings"][0]["name"] == "clustering"
    expected = br.measure(B, "clustering")["clustering"][page.nodes]
    assert np.allclose(unpacked(contents["colorings"][0]["values"]), expected, rtol=1e-4)
    assert page.nodes[unpacked(contents["arrays"]["size"]).argmax()] == B.item_side.nodes[-1]


@pytest.mark.parametrize("project", [br.project, br.projection_matrix])
def test_a_projection_shows_its_own_edges(project):
    G = br.datasets.southern_women()
    P = br.project(G)
    page = br.plot.explore(project(G))
    for node, listed in lists_of(page).items():
        assert listed == pytest.approx({other: edge["weight"] for other, edge in P[node].items()}, rel=1e-4)
    assert not contents_of(br.plot.explore(project(G, "users")))["hasBasket"]
    assert len(br.plot.explore(nx.karate_club_graph()).nodes) == 34


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ODD)
def test_odd_graphs_give_finite_positions(name):
    B = br.Biadjacency.from_scipy(ODD[name])
    page = br.plot.explore(B)
    assert len(page.nodes) == len(set(B.matrix.indices)) and (np.abs(positions_of(page)) <= 1).all()
    assert "<img" in page._repr_html_()


def test_the_selection_is_set_by_any_name(film_page):
    heard = []
    film_page.on_select(heard.append)
    film_page.selected = ["the matrix", 608, "item:1", "Fargo"]
    assert heard == [film_page.selected] == [["item:2571", "item:608", "item:1"]]
    unlinked = np.setdiff1d(movies().items, movies().items[movies().matrix.indices])[0]
    with pytest.raises(br.DataError, match="The map lacks"):
        film_page.selected = [unlinked]
    film_page.selected = []
    assert heard[-1] == []


@pytest.mark.parametrize(
    "options", [{"max_nodes": 100_001}, {"onto": "both"}, {"min_shared": 0}, {"color": "x"}], ids=str
)
def test_a_bad_argument_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        br.plot.explore(br.datasets.southern_women(), **options)


def test_the_basket_is_changed_by_assignment_and_never_in_silence():
    page = br.plot.explore(br.datasets.southern_women())
    page.basket += ["E1", "E2"]
    for change in (lambda nodes: nodes.append("E3"), lambda nodes: nodes.pop(), lambda nodes: nodes.sort()):
        with pytest.raises(TypeError, match=r"page.basket = \["):
            change(page.basket)
    assert page.basket == copy.deepcopy(page.basket) == ["item:E1", "item:E2"]
