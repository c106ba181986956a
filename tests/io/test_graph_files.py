import networkx as nx
import pandas as pd
import pytest

import bipartite_rec as br
from tests.links import links, same

START_OF_2020 = 1_577_836_800
graph_formats = pytest.mark.parametrize("suffix", ["graphml", "gexf"])


def gexf(edge, timeformat="date", node=""):
    keys = (
        '<attributes class="node"><attribute id="b" title="bipartite" type="integer"/>'
        '<attribute id="d" title="born" type="date"/></attributes>'
    )
    values = '<attvalues><attvalue for="b" value="{}"/><attvalue for="d" value="1990-05-01"/></attvalues>'
    nodes = f'<node id="a">{values.format(0)}{node}</node><node id="x">{values.format(1)}</node>'
    return (
        '<gexf xmlns="http://gexf.net/1.3" xmlns:viz="http://gexf.net/1.3/viz" version="1.3">'
        "<meta><description>Visits</description></meta>"
        f'<graph mode="dynamic" timeformat="{timeformat}">{keys}<nodes>{nodes}</nodes>'
        f'<edges><edge source="a" target="x" {edge}</edges></graph></gexf>'
    )


@pytest.mark.parametrize(
    ("timeformat", "edge"),
    [
        ("date", 'timestamp="2020-01-01"/>'),
        ("dateTime", 'timestamp="2020-01-01T02:00:00+02:00" type="directed"/>'),
        ("integer", 'timestamp="2020"/>'),
        ("double", 'timestamp="1.5778368E9"/>'),
        ("double", 'timestamps="&lt;[2018.0, 2020.0]&gt;"/>'),
        ("date", '><spells><spell timestamp="2020-01-01"/><spell timestamp="2019-01-01"/></spells></edge>'),
    ],
)
def test_an_edges_timestamp_is_its_time(write, timeformat, edge):
    path = write(gexf(edge, timeformat), "a.gexf")
    assert links(br.read_graph(path), "time") == {("a", "x", START_OF_2020)}
    assert links(br.read_graph(path, time=False), "time") == {("a", "x", None)}


def test_gexf_with_dates_open_periods_and_hexadecimal_colors(write):
    node = '<viz:color hex="#FF7700"/><spells><spell start="2019-01-01T00:00:00"/></spells>'
    G = br.read_graph(write(gexf('start="2020-01-01T00:00:00"/>', "dateTime", node), "a.xml"), time="start")
    assert links(G, "time") == {("a", "x", START_OF_2020)}
    assert G.nodes["user:a"]["viz"]["color"] == {"r": 255, "g": 119, "b": 0, "a": 1}
    assert G.nodes["user:a"]["born"] == "1990-05-01"


@pytest.mark.parametrize(
    ("suffix", "write"), [("graphml", nx.write_graphml), ("gexf", nx.write_gexf), ("gml", nx.write_gml)]
)
@pytest.mark.parametrize(
    ("name", "earlier", "later"), [("time", 2019, 2020), ("timestamp", "31/12/2019", "01/01/2020")]
)
def test_other_tools_times_become_seconds_and_the_latest_wins(tmp_path, suffix, write, name, earlier, later):
    G = nx.MultiGraph([("a", "x", {name: later, "rating": 5}), ("a", "x", {name: earlier, "rating": 1})])
    nx.set_node_attributes(G, {"a": 0, "x": 1}, "bipartite")
    write(G, tmp_path / f"a.{suffix}")
    assert links(br.read_graph(tmp_path / f"a.{suffix}"), "rating", "time") == {("a", "x", 5, START_OF_2020)}


def test_igraphs_gml(write):
    nodes = 'node [ id 0 type 0 name "Zoë" ]\nnode [ id 1 type 1 name "tea" ]'
    edges = "edge [ source 1 target 0 weight 2 ]\nedge [ source 0 target 1 weight 3 ]"
    text = f'Creator "igraph"\nVersion 1\ngraph\n[\n{nodes}\n{edges}\n]\n'
    assert links(br.read_graph(write(text, "a.txt")), "rating") == {("Zoë", "tea", 5)}


@pytest.fixture
def shop():
    return br.from_frame(pd.DataFrame({"user": ["a", "a", "b"], "item": [1, 2, 2]}), titles={1: "Heat"})


@graph_formats
def test_the_graphs_attributes_and_times_come_back_unchanged(tmp_path, shop, suffix):
    shop.graph.update(min_rating=3.5, repeats="sum", rating_name='Größe "<&>"', time="order", n=3, mode=True)
    nx.set_edge_attributes(shop, 2020, "time")
    for G in (shop, br.project(shop)):
        br.write_graph(G, tmp_path / f"a.{suffix}")
        H = br.read_graph(tmp_path / f"a.{suffix}")
        assert same(H, G)
        assert repr(sorted(H.graph.items())) == repr(sorted(G.graph.items()))


@graph_formats
@pytest.mark.parametrize("name", ["age", "label", "id", "name", "type", "key", "pid", "start", "timestamp"])
def test_attributes_come_back_with_their_names_and_types(tmp_path, shop, suffix, name):
    path = tmp_path / f"a.{suffix}"
    for user_value, item_value in [(7, 8), (2.0, 1e-7), (True, False), ("a|b", "007"), (7, "x"), (True, 2.5)]:
        shop.nodes["user:a"][name] = user_value
        shop.nodes["item:1"][name] = item_value
        shop.edges["user:a", "item:1"][name] = user_value
        br.write_graph(shop, path)
        G = br.read_graph(path)
        assert same(G, shop)
        assert repr((G.nodes["user:a"][name], G.nodes["item:1"][name])) == repr((user_value, item_value))
