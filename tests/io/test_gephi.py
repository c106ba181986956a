"""The positions, colors and sizes that `write_graph` gives Gephi."""

from xml.etree import ElementTree

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import bipartite_rec as br
from tests.figures import marks

G = br.datasets.southern_women()
P = br.projection_matrix(G, weighting="salton")
GROUPS = br.leiden(G)
POS = dict(zip(P.nodes, np.random.default_rng(0).uniform(-1, 1, (14, 2)), strict=True))


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def written_viz(graph, **options):
    br.write_graph(graph, "map.gexf", **options)
    return dict(nx.read_gexf("map.gexf").nodes(data="viz"))


def points(viz, nodes):
    return np.array([[viz[node]["position"][axis] for axis in "xy"] for node in nodes])


def test_the_file_has_the_elements_of_the_viz_module():
    br.write_graph(P, "map.gexf", communities=GROUPS, pos=POS)
    node = ElementTree.parse("map.gexf").find(".//{*}node")
    viz = "{http://www.gexf.net/1.2draft/viz}"
    assert set(node.find(viz + "position").attrib) == set("xyz")
    assert all(node.find(viz + "color").get(channel).isdigit() for channel in "rgb")
    assert float(node.find(viz + "size").get("value")) > 0
    assert br.read_graph("map.gexf").size() == P.to_graph().size()


def test_positions_keep_their_shape_and_sizes_follow_popularity():
    viz = written_viz(P, pos=POS)
    scales = points(viz, POS) / list(POS.values())
    assert scales == pytest.approx(scales[0, 0]) and scales[0, 0] > 100
    sizes = pd.Series([viz[node]["size"] for node in P.nodes])
    assert sizes.rank().tolist() == pd.Series(P.popularity).rank().tolist()
    assert written_viz(P.to_graph(), pos=dict(zip(P.ids, POS.values(), strict=True))) == viz

    br.write_graph(P, "map.graphml", pos=POS)
    records = nx.read_graphml("map.graphml").nodes
    assert [[records[node]["x"], records[node]["y"]] for node in POS] == points(viz, POS).tolist()


@pytest.mark.parametrize(
    "groups",
    [
        GROUPS,
        [set(P.nodes[:4]), set(P.nodes[4:12]), {P.nodes[12]}],
        {node: 1998 + place % 3 for place, node in enumerate(P.nodes)},
        {node: "ab"[place % 2] for place, node in enumerate(P.nodes)},
    ],
)
def test_the_colors_are_those_of_the_figures(groups):
    viz = written_viz(P, communities=groups)
    written = [tuple(style["color"][channel] for channel in "rgb") for style in viz.values()]
    _, rgba = marks(br.plot.projection(P, groups))
    drawn = map(tuple, np.round(255 * rgba[:, :3]).tolist())
    assert sorted(written) == sorted(drawn)


def test_a_node_without_a_position_goes_among_its_neighbors_or_to_the_rim():
    graph = G.copy()
    graph.add_node("user:alone", bipartite=0, user_id="alone")
    viz = written_viz(graph, pos=POS)
    for user in G.nodes - POS.keys():
        assert np.linalg.norm(points(viz, [user]) - points(viz, G[user]).mean(axis=0)) < 36
    distances = np.linalg.norm(points(viz, graph) - points(viz, G).mean(axis=0), axis=1)
    assert distances.argmax() == len(G)
    assert len(np.unique(points(viz, graph), axis=0)) == len(graph)
    assert not nx.get_node_attributes(graph, "viz")


def test_new_colors_leave_the_positions_of_an_earlier_file():
    before = written_viz(P, pos=POS)
    after = written_viz(br.read_graph("map.gexf"), communities=GROUPS)
    assert np.array_equal(points(before, POS), points(after, POS))


@pytest.mark.parametrize("pos", [{"E1": (0, np.nan)}, {"E1": (1, 2, 3)}, {"E1": None}, {"E99": (0, 0)}, {}])
def test_faulty_positions_are_refused(pos):
    with pytest.raises(br.DataError, match="pos="):
        br.write_graph(P, "map.gexf", pos=pos)
