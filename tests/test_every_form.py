"""Every public call that takes nodes or a partition takes every form of them, and gives the same result."""

import json
import re

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from tests.explorer.pages import contents_of

# Users are numbered from 1000 and items from 1, so that no id is on both sides.
LINKS = br.datasets.planted(30, 18, 170, communities=3, mixing=0.1)[0].matrix.tocoo()
G = br.from_frame(
    pd.DataFrame({"user": LINKS.row + 1000, "item": LINKS.col + 1}),
    titles={item: f"Film {chr(64 + item)} (19{50 + item})" for item in range(1, 19)},
)
nx.set_node_attributes(G, {f"user:{user}": f"Person {user}" for user in range(1000, 1030)}, "title")
# The same nodes among many more, with random links: here the result of a search depends on its start.
RANDOM_LINKS = np.random.default_rng(0).integers([1000, 1], [1600, 400], (4000, 2))
NOISE = br.merge(G, br.from_frame(pd.DataFrame(RANDOM_LINKS, columns=["user", "item"])))
GROUPS = br.leiden(G)
MODEL = br.NBI().fit(G)
ITEMS = ["item:3", "item:11", "item:7"]
USERS = ["user:1004", "user:1021"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def kind_of(node):
    return node.partition(":")[0]


def id_of(node):
    return G.nodes[node][f"{kind_of(node)}_id"]


def title_of(node):
    return G.nodes[node]["title"]


ONE_NODE = {
    "id": id_of,
    "id as text": lambda node: str(id_of(node)),
    "title": title_of,
    "loose title": lambda node: re.sub(r" \(\d+\)", "", title_of(node)).lower(),
}
SEVERAL_NODES = {
    **{name: lambda nodes, key=key: [key(node) for node in nodes] for name, key in ONE_NODE.items()},
    "mixed": lambda nodes: [title_of(nodes[0]), *map(id_of, nodes[1:-1]), nodes[-1]],
    "array": lambda nodes: np.array([id_of(node) for node in nodes]),
    "iterator": lambda nodes: map(id_of, nodes),
    "Index": lambda nodes: pd.Index(map(id_of, nodes)),
    "Series": lambda nodes: pd.Series(map(id_of, nodes), index=range(5, 5 + len(nodes)), name="chosen"),
    "Series of titles": lambda nodes: pd.Series(map(title_of, nodes)),
    "table": lambda nodes: pd.DataFrame({kind_of(nodes[0]): map(id_of, nodes), "score": 1.0}),
    "table of nodes": lambda nodes: pd.DataFrame({"node": nodes, "score": 1.0}),
}


def keyed(key):
    return lambda groups: {key(node): number for node, number in groups.membership.items()}


def saved_as_plain_table(groups):
    groups.to_frame()[["id", "community"]].rename(columns={"id": "node"}).to_csv("plain.csv", index=False)
    return br.Communities.load("plain.csv")


PARTITIONS = {
    "sets": lambda groups: [set(members) for members in groups],
    "sets of ids": lambda groups: [[id_of(node) for node in members] for members in groups],
    "iterator of sets": iter,
    "dict": lambda groups: groups.membership,
    "dict by id": keyed(id_of),
    "dict by title": keyed(title_of),
    "Series": lambda groups: pd.Series(groups.membership),
    "Series by id": lambda groups: pd.Series(keyed(id_of)(groups)),
    "table": lambda groups: groups.to_frame(),
    "table by index": lambda groups: groups.to_frame().set_index("node")[["community"]],
    "plain file by id": saved_as_plain_table,
}


def pixels(ax):
    ax.figure.canvas.draw()
    return bytes(ax.figure.canvas.buffer_rgba())


def small_axes():
    return plt.subplots(figsize=(5, 4), dpi=50)[1]


def drawn(draw, *arguments, **options):
    return pixels(draw(*arguments, **options, ax=small_axes()))


def edges(graph):
    return sorted(graph.edges)


def page_after_setting(attribute, nodes):
    page = br.plot.explore(G, GROUPS)
    setattr(page, attribute, nodes)
    return getattr(page, attribute)


def written_communities(partition):
    br.write_graph(G, "graph.graphml", communities=partition)
    return dict(nx.read_graphml("graph.graphml").nodes(data="community"))


def comparable(result):
    return result.to_json() if isinstance(result, pd.DataFrame | pd.Series) else result


TAKES_ONE_NODE = {
    "recommend": (USERS[0], MODEL.recommend),
    "scores": (USERS[0], MODEL.scores),
    "explain, the user": (USERS[0], lambda user: MODEL.explain(user, 3)),
    "explain, the item": (ITEMS[0], lambda item: MODEL.explain(1004, item)),
    "explain_for": (ITEMS[0], lambda item: MODEL.explain_for([1, 2, 4, 5, 6], item)),
    "similar": (ITEMS[0], MODEL.similar),
    "br.similar": (ITEMS[0], lambda item: br.similar(G, item)),
    "br.similar, a user": (USERS[0], lambda user: br.similar(G, user)),
    "path": (ITEMS[0], lambda item: br.path(G, item, ITEMS[1])),
    "plot.bipartite, a user": (USERS[0], lambda user: drawn(br.plot.bipartite, G, GROUPS, around=user)),
    "plot.bipartite, an item": (ITEMS[0], lambda item: drawn(br.plot.bipartite, G, GROUPS, around=item)),
    "plot.explanation, the user": (USERS[0], lambda user: drawn(br.plot.explanation, MODEL, user, 3)),
    "plot.explanation, the item": (ITEMS[0], lambda item: drawn(br.plot.explanation, MODEL, 1004, item)),
}
FIGURES = [br.plot.projection, br.plot.communities, br.plot.matrix, br.plot.bipartite, br.plot.roles]
TAKES_SEVERAL_NODES = {
    "subset, users": (USERS, lambda users: edges(br.subset(G, users=users))),
    "subset, items": (ITEMS, lambda items: edges(br.subset(G, items=items))),
    "recommend_all, users": (USERS, lambda users: MODEL.recommend_all(3, users)),
    "recommend_all, among": (ITEMS, lambda items: MODEL.recommend_all(3, among=items)),
    "recommend, among": (ITEMS, lambda items: MODEL.recommend(1000, among=items)),
    "recommend_for": (ITEMS, MODEL.recommend_for),
    "recommend_for, disliked": (ITEMS, lambda items: MODEL.recommend_for([1], 18, disliked=items)),
    "similar, among": (ITEMS, lambda items: MODEL.similar(1, among=items)),
    "br.similar, among": (ITEMS, lambda items: br.similar(G, among=items)),
    "br.similar, exclude": (ITEMS, lambda items: br.similar(G, exclude=items)),
    "similar_all, among": (ITEMS, lambda items: MODEL.similar_all(among=items)),
    "explain_for": (ITEMS, lambda items: MODEL.explain_for(items, 1)),
    "labels_of, users": (USERS, lambda users: GROUPS.labels_of(users).tolist()),
    "labels_of, items": (ITEMS, lambda items: GROUPS.labels_of(items).tolist()),
    "highlight": (ITEMS, lambda items: drawn(br.plot.projection, G, GROUPS, highlight=items)),
    "selected": (ITEMS, lambda items: page_after_setting("selected", items)),
    "basket": (ITEMS, lambda items: page_after_setting("basket", items)),
    **{
        f"plot.{draw.__name__}, labels": (
            ITEMS,
            lambda items, draw=draw: drawn(draw, G, GROUPS, labels=items),
        )
        for draw in FIGURES
    },
}
TAKES_VALUES_BY_NODE = {
    "projection, pos": lambda by_node: drawn(
        br.plot.projection, G, GROUPS, pos=by_node(lambda i: (i, i % 5))
    ),
    "layout, pos": lambda by_node: str(br.plot.layout(G, pos=by_node(lambda i: (i, i % 5)))),
    "explore, color": lambda by_node: contents_of(br.plot.explore(G, GROUPS, color=by_node(float))),
    "roles, size": lambda by_node: drawn(br.plot.roles, G, GROUPS, size=by_node(float)),
    **{
        f"{draw.__name__}, color": lambda by_node, draw=draw: drawn(draw, G, GROUPS, color=by_node(float))
        for draw in FIGURES
    },
}
TAKES_A_PARTITION = {
    "modularity": lambda partition: br.modularity(G, partition),
    "leiden": lambda partition: sorted(map(sorted, br.leiden(NOISE, k=3, start=partition))),
    "compare, first": lambda partition: br.compare(partition, br.bsscd(G)).table,
    "compare, second": lambda partition: br.compare(br.bsscd(G), partition).table,
    "measure": lambda partition: br.measure(G, "participation", "within_z", communities=partition),
    "RACD": lambda partition: br.RACD(partition).fit(G).recommend_all(3),
    "RACD, by a function": lambda partition: br.RACD(lambda _: partition).fit(G).recommend_all(3),
    "write_graph": written_communities,
    "explore": lambda partition: json.dumps(contents_of(br.plot.explore(G, partition))),
    "alluvial": lambda partition: drawn(br.plot.alluvial, [br.bsscd(G), partition], labels=False),
    **{f"plot.{draw.__name__}": lambda partition, draw=draw: drawn(draw, G, partition) for draw in FIGURES},
}


@pytest.mark.parametrize("call", TAKES_ONE_NODE)
def test_one_node_in_every_form(call):
    node, function = TAKES_ONE_NODE[call]
    expected = comparable(function(node))
    assert [form for form, key in ONE_NODE.items() if comparable(function(key(node))) != expected] == []


@pytest.mark.parametrize("call", TAKES_SEVERAL_NODES)
def test_several_nodes_in_every_form(call):
    nodes, function = TAKES_SEVERAL_NODES[call]
    expected = comparable(function(nodes))
    assert comparable(function(nodes[:1])) != expected
    assert [
        form for form, keys in SEVERAL_NODES.items() if comparable(function(keys(nodes))) != expected
    ] == []


@pytest.mark.parametrize("call", TAKES_SEVERAL_NODES)
def test_counts_by_node_are_never_taken_for_ids(call):
    nodes, function = TAKES_SEVERAL_NODES[call]
    for column_name in (kind_of(nodes[0]), None):
        counts = pd.Series([id_of(node) for node in nodes] * 2, name=column_name).value_counts()
        with pytest.raises(br.DataError, match=r"Pass its \.index"):
            function(counts)


@pytest.mark.parametrize("call", TAKES_VALUES_BY_NODE)
def test_values_by_node_in_every_form(call):
    def result(key, container=dict):
        nodes = [f"item:{item}" for item in range(1, 16)]
        return TAKES_VALUES_BY_NODE[call](lambda value: container({key(n): value(id_of(n)) for n in nodes}))

    expected = result(str)
    assert [form for form, key in ONE_NODE.items() if result(key) != expected] == []
    assert result(id_of, pd.Series) == expected


@pytest.mark.parametrize("call", TAKES_A_PARTITION)
def test_a_partition_in_every_form(call):
    function = TAKES_A_PARTITION[call]
    expected = comparable(function(GROUPS))
    assert comparable(function(br.leiden(G, resolution=4))) != expected
    assert [
        form for form, given in PARTITIONS.items() if comparable(function(given(GROUPS))) != expected
    ] == []
