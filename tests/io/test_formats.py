import csv
import gzip
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.version import Version
from scipy import io, sparse

import bipartite_rec as br
from tests.links import links, same
from tests.strategies import link_matrices


def counts(B):
    return *B.matrix.shape, B.matrix.nnz


def test_real_samples_have_their_true_counts(shared_data):
    for file, *expected, _ in pd.read_csv(shared_data / "formats/expected.csv").itertuples(index=False):
        path = shared_data / "formats" / file
        if "letterboxd" in file:
            found = br.read_basket(path, br.datasets.southern_women())
            assert len(found.missing) == expected[2]
        else:
            B = br.Biadjacency.read(path, format="adjlist" if "lightgcn" in file else None)
            assert counts(B) == tuple(expected), file


def test_more_real_samples_have_their_true_counts(shared_data):
    notes = {
        "ITEM FIRST": {"user": 1, "item": 0},
        "adjacency": {"format": "adjlist"},
        "COUNT": {"format": "baskets"},
    }
    expected = pd.read_csv(shared_data / "more-formats/expected.csv")
    assert len(expected) == 10
    for file, *sizes, note in expected.itertuples(index=False):
        options = next((arguments for word, arguments in notes.items() if word in note), {})
        B = br.Biadjacency.read(shared_data / "more-formats" / file, **options)
        assert counts(B) == tuple(sizes), file


def test_real_incidence_matrices_agree_with_pandas(shared_data):
    paths = [path for path in (shared_data / "webs").glob("*.csv") if path.stem != "published_q"]
    assert len(paths) == 8
    for path in paths:
        cells = pd.read_csv(path, index_col=0).stack()
        expected = {(u.strip(), i.strip(), value) for (u, i), value in cells[cells != 0].items()}
        assert links(br.read_graph(path, format="incidence"), "rating") == expected


def test_movielens_folders_and_zips(shared_data, tmp_path, ml100k):
    assert counts(ml100k) == (943, 1682, 82_520)
    movie = ml100k.to_graph().nodes["item:543"]
    assert (movie["title"], movie["genres"]) == ("Misérables, Les (1995)", "Drama|Musical")
    archive = shutil.make_archive(tmp_path / "small", "zip", shared_data, "ml-latest-small")
    B = br.Biadjacency.read(archive)
    assert counts(B) == (610, 9724, 100_836)
    assert B.item_side.titles[B.items.get_loc(73)] == "Misérables, Les (1995)"


def test_the_layout_of_movielens_1m(write):
    movies = '1::Misérables, Les (1995)::Drama|War\n2::"Great Performances" Cats (1998)::Musical\n'
    write(movies.encode("latin-1"), "ml-1m/movies.dat")
    G = br.read_graph(write("1::1::5::978300760\n1::2::3::978302109\n", "ml-1m/ratings.dat").parent)
    assert [(G.nodes[n]["title"], G.nodes[n]["genres"]) for n in G["user:1"]] == [
        ("Misérables, Les (1995)", "Drama|War"),
        ('"Great Performances" Cats (1998)', "Musical"),
    ]


WEB = {("a", "x", 2), ("b", "x", 1), ("b", "y", 3)}
PAJEK = '*Vertices 4 2\n1 "a" 0.1 0.2\n2 b\n3 "x"\n4 "y"\n'


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("incidence", ",x,y\na,2,0\nb,1,3\n"),
        ("incidence", "Visits;;\n;;\nplant;x;y\na;2,0;\nb;x;3\n;;\n"),
        ("incidence", '"x" "y"\n"a" 2 NA\n"b" 1 3\n'),
        ("incidence", ",x,y,Total\na,2,0,2\nb,1,3,4\nTotal,3,3,6\n"),
        ("incidence", ",,x,y,\n,a,2,0,\n,b,1,3,\n"),
        ("konect", "% bip posweighted\n% 3 2 2\na x 2 \nb\tx 1\nb y 3\n"),
        ("pajek", PAJEK + "*Edges\n1 3 2\n3 2 c Red\n2 4 3\n"),
        ("pajek", PAJEK + "*Arcslist\n2 3\n*arcs\n1 3 2\n2 4 3\n"),
        ("pajek", PAJEK + "*matrix\n2 0\n1 3\n"),
    ],
)
def test_values_become_ratings(write, format, text):
    assert links(br.read_graph(write(text), format=format), "rating") == WEB


def test_matrices_with_numbers_for_names_or_with_none(write):
    assert links(br.read_graph(write(",7,8\n5,0,1\n"), format="incidence")) == {(5, 8)}
    assert links(br.read_graph(write(",x\na,1\nb,0\n"), format="incidence")) == {("a", "x")}
    assert links(br.read_graph(write("0 1\n1 1\n"), format="incidence")) == {(0, 1), (1, 0), (1, 1)}


def test_pajek_labels_that_repeat_become_titles(write):
    G = br.read_graph(write('*Vertices 3 1\n2 "Emma"\n3 "Emma"\n*Edges\n1 2\n', "a.net"))
    assert nx.get_node_attributes(G, "title") == {"item:2": "Emma", "item:3": "Emma"}
    G = br.read_graph(write('*Vertices 4 3\n1 "Ash"\n2 "Ash"\n3 "Birch"\n4 "x"\n*Edges\n3 4\n', "a.net"))
    assert nx.get_node_attributes(G, "title") == {"user:1": "Ash", "user:2": "Ash", "user:3": "Birch"}
    assert links(G) == {(3, "x")}


@pytest.mark.parametrize(
    "edges",
    [
        '*Edges :1 "likes"\n1 3\n*Edges :2 "hates"\n2 4\n',
        '*Arcs :1 "likes"\n*Arcs :2 "hates"\n*Arcs\n1: 1 3\n2: 2 4 1\n',
        '*Matrix :1 "likes"\n1 0\n0 0\n*Arcslist:2 hates\n2 4\n',
    ],
)
def test_pajeks_relations_are_read_one_at_a_time(write, edges):
    path = write(PAJEK + edges, "a.net")
    with pytest.raises(br.DataError, match=r"relations 'likes', 'hates'.*sheet='likes'"):
        br.read_graph(path)
    assert links(br.read_graph(path, sheet="likes")) == {("a", "x")}
    assert links(br.read_graph(path, sheet="hates")) == {("b", "y")}


def test_one_relation_in_pajek_needs_no_choice(write):
    path = write(PAJEK + '*Edges :1 "likes"\n1 3\n*Arcs :1\n2 4\n', "a.txt")
    assert links(br.read_graph(path)) == {("a", "x"), ("b", "y")}


@pytest.mark.parametrize(
    ("kind", "body", "rating"),
    [
        ("coordinate real", "1 1 1\n1 1 1.5D+01", 15),
        ("coordinate real", "1 1 1\r\n\r\n 1\t1  +25d-1 ", 2.5),
        ("coordinate integer", "1 1 1\n1 1 0.5", 0.5),
        ("coordinate integer", "% an integer\n1 1 1\n1 1 1e3", 1000),
        ("array integer", "1 1\n2.5", 2.5),
    ],
)
def test_matrixmarkets_numbers_are_read_whole(write, kind, body, rating):
    path = write(f"%%MatrixMarket matrix {kind} general\n{body}\n")
    assert links(br.read_graph(path), "rating") == {(1, 1, rating)}


@pytest.mark.parametrize(
    ("field", "entry"), [("real", "1 1 4,5"), ("real", "1 1 4 5"), ("pattern", "1 1 4"), ("real", "1 1.5 2")]
)
def test_matrixmarkets_faulty_entries_are_refused(write, field, entry):
    with pytest.raises(br.DataError, match=f"line 3: '{entry}'"):
        br.read_graph(write(f"%%MatrixMarket matrix coordinate {field} general\n2 2 1\n{entry}\n"))


def test_ucinet_is_refused_by_its_name(shared_data, write):
    for path in (shared_data / "field-files/DAVIS.DAT", write("dl nr = 1, nc = 2\ndata:\n1 0\n", "a.txt")):
        with pytest.raises(br.DataError, match="UCINET"):
            br.read_graph(path)
    assert links(br.read_graph(write("dl,n\ndl,m\n"), header=False)) == {("dl", "n"), ("dl", "m")}


def test_an_adjacency_list_keeps_a_user_with_no_items(write):
    assert list(br.read_graph(write("# users\n0 1 1\n1\n", "a.adjlist")).degree) == [
        ("user:0", 1),
        ("user:1", 0),
        ("item:1", 1),
    ]


def test_a_graph_from_another_tool(tmp_path):
    G = nx.Graph([("0", "1", {"weight": 2}), ("0", "2", {"weight": 5})])
    nx.set_node_attributes(G, {"0": False, "1": True, "2": True}, "type")
    G.nodes["2"]["label"] = "Heat"
    nx.write_graphml(G, tmp_path / "igraph.graphml")
    H = br.read_graph(tmp_path / "igraph.graphml", min_rating=3)
    assert links(H, "rating") == {(0, 2, 5)}
    assert H.nodes["item:2"] == {"bipartite": 1, "item_id": 2, "title": "Heat"}


def _write_as(format, A, path):
    """Write a matrix without the package, and return the id of its first row and of its first column."""
    users, items = A.shape
    entries = [(u + 1, i + 1, A[u, i]) for u, i in np.argwhere(A)]
    if format == "mtx":
        io.mmwrite(path, sparse.coo_array(A))
    elif format == "npz":
        sparse.save_npz(path, sparse.csc_matrix(A))
        return 0, 0
    elif format == "incidence":
        pd.DataFrame(A, range(1, users + 1), range(1, items + 1)).to_csv(path)
    elif format == "adjlist":
        path.write_text(
            "".join(" ".join(map(str, [u + 1, *np.flatnonzero(row) + 1])) + "\n" for u, row in enumerate(A))
        )
    elif format == "pajek":
        edges = "".join(f"{u} {i + users} {value}\n" for u, i, value in entries)
        path.write_text(f"*Vertices {users + items} {users}\n*Edges\n{edges}")
        return 1, users + 1
    else:
        with path.open("w", newline="") as file:
            csv.writer(file, delimiter=" " if format == "konect" else "|").writerows(entries)
    return 1, 1


@pytest.mark.parametrize("format", ["table", "konect", "incidence", "adjlist", "mtx", "npz", "pajek"])
@given(A=link_matrices(6, weighted=True))
def test_any_matrix_reads_back(tmp_path_factory, format, A):
    path = tmp_path_factory.mktemp("matrix") / f"data.{format}"
    user, item = _write_as(format, A, path)
    found = {(u - user, i - item, rating or 1) for u, i, rating in links(br.read_graph(path), "rating")}
    assert found == {(u, i, 1 if format == "adjlist" else A[u, i]) for u, i in np.argwhere(A)}


NAMES = st.sampled_from(
    ["a", "007", "7", "NA", "=1+1", "'=x", "-b", "é <&>", 'say "hi", ok', "a;b", "# c", "user"]
)
TITLES = st.dictionaries(st.just("x"), st.sampled_from(["a\x00b", "1", "=x"]), min_size=1)


@pytest.mark.parametrize("write", [nx.write_graphml, nx.write_gexf, br.write_graph])
@given(rows=st.lists(st.tuples(NAMES, NAMES, st.sampled_from([1, 4.5])), max_size=6), titles=TITLES)
def test_any_graph_reads_back(tmp_path_factory, write, rows, titles):
    frame = pd.DataFrame([*rows, ("z", "x", 5)], columns=["user", "item", "rating"]).assign(time=9)
    G = br.from_frame(frame, min_rating=3, titles=titles)
    for suffix in {nx.write_graphml: ["graphml"], nx.write_gexf: ["gexf"]}.get(write, ["graphml", "gexf"]):
        path = tmp_path_factory.mktemp("graph") / f"data.{suffix}"
        write(G, path)
        assert same(br.read_graph(path), G)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "xlsx", "parquet"])
@given(rows=st.lists(st.tuples(NAMES, NAMES, st.sampled_from([-1, 4.5])), max_size=6))
def test_any_table_reads_back(tmp_path_factory, suffix, rows):
    frame = pd.DataFrame([*rows, ("z", "x", 5)], columns=["user", "item", "rating"]).assign(title="@home")
    path = tmp_path_factory.mktemp("table") / f"data.{suffix}"
    br.write_table(frame, path)
    assert same(br.read_graph(path), br.from_frame(frame))


@pytest.mark.parametrize(("suffix", "write"), [("graphml", nx.write_graphml), ("gexf", nx.write_gexf)])
@pytest.mark.parametrize("first", [1, "1"])
def test_ids_of_mixed_types_and_projections_read_back(tmp_path, suffix, write, first, request):
    G = br.from_frame(pd.DataFrame({"user": [first, "a", "a"], "item": [2, 2, 3], "time": [1, None, 2.5]}))
    path = tmp_path / f"ours.{suffix}"
    br.write_graph(G, path)
    assert br.read_graph(path).adj == G.adj
    if (first, suffix) == (1, "gexf") and Version(nx.__version__) >= Version("3.7"):
        reason = "NetworkX refuses an attribute of two types in GEXF; write_graph is the way"
        request.applymarker(pytest.mark.xfail(reason=reason, raises=ValueError, strict=True))
    path = tmp_path / f"data.{suffix}"
    write(G, path)
    assert same(br.read_graph(path), G)
    P = br.project(G)
    write(P, path)
    assert same(br.read_graph(path), P)
    with pytest.raises(br.DataError, match="one-mode"):
        br.Biadjacency.read(path)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("out.a", "% sym unweighted\n1 2\n", "one-mode"),
        ("a.net", "*Vertices 2\n*Edges\n1 2\n", "two-mode"),
        ("a.net", PAJEK + "*Edges\n1 2\n", r"\(1, 2\)"),
        ("a.net", PAJEK + "*Matrix\n1 1\n1", "cut short"),
        ("a.net", "*Vertices 9999999999 1\n", "limit"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 1\n", "cut short"),
        ("a.mtx", "%%MatrixMarket matrix coordinate real general\n2 9999999999 1\n1 1 1\n", "limit"),
        (
            "a.mtx",
            "%%MatrixMarket matrix coordinate pattern general\n" + "%\n" * 99 + "2 2 1\n1 1\0\n",
            "zero",
        ),
        ("a.incidence", ",x,x\na,1,1\n", "'x' is given twice"),
        ("a.incidence", ",x,y\na,1,1\nb,1,many\n", "line 3: 'many'"),
        ("a.incidence", ",x,y\na,1,1\nb,1", "cut short"),
        ("a.graphml", '<graphml><graph><node id="a"/><node id="b"/></graph></graphml>', "bipartite=0"),
        *(
            (f"a.{suffix}", "<cut", "cut short")
            for suffix in ("npz", "gexf", "graphml", "xlsx", "parquet", "zip")
        ),
    ],
)
def test_a_faulty_file_is_named(write, name, text, cause):
    with pytest.raises(br.DataError, match=f"{name}.*{cause}"):
        br.read_graph(write(text, name))


@pytest.mark.parametrize(
    "text",
    [
        "ann,green tea,jam\n#python,jam\n",
        "# a comment\nann\tgreen tea\tjam\n#python\tjam\t\n",
        '"ann" "green tea" jam\n#python jam\n',
        "user;item 1;item 2\nann;green tea;jam\n#python;jam;\n",
    ],
)
def test_adjacency_lists_have_any_separator(write, text):
    expected = {("ann", "green tea"), ("ann", "jam"), ("#python", "jam")}
    assert links(br.read_graph(write(text), format="adjlist")) == expected


@pytest.mark.parametrize(
    ("text", "format", "sizes"),
    [
        ("milk,bread,jam\nmilk,tea\nbread\n", None, (3, 4, 6)),
        ("2 70 495\n3 70 8 9\n2 8 495\n", "adjlist", (3, 4, 7)),
    ],
)
def test_baskets_are_advised_as_baskets(write, text, format, sizes):
    path = write(text)
    with pytest.raises(br.DataError, match="format='baskets'") as caught:
        br.read_graph(path, format=format)
    assert "adjlist" not in str(caught.value).replace(str(path), "")
    B = br.Biadjacency.read(path, format="baskets")
    assert (counts(B), B.users.tolist()) == (sizes, [0, 1, 2])


def test_an_adjacency_list_without_any_user_names_its_line(write):
    with pytest.raises(br.DataError, match="line 1: the user is missing"):
        br.read_graph(write("#N/A,tea\n#N/A,jam\n"), format="adjlist", sep=",")


def test_a_title_above_baskets_is_a_question(write):
    path = write("Sales\n\nmilk,tea\njam\n")
    with pytest.raises(br.DataError, match="header=True"):
        br.read_graph(path, format="baskets")
    assert links(br.read_graph(path, format="baskets", header=True)) == {(0, "milk"), (0, "tea"), (1, "jam")}


def test_networkxs_lists(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.argv", ["script.py", "-v"])  # NetworkX writes the command line into the file.
    G = nx.Graph([("ann", "tea"), ("bob", "tea"), ("bob", "jam", {"weight": 2})])
    nx.set_node_attributes(G, {"ann": 0, "bob": 0, "tea": 1, "jam": 1}, "bipartite")
    path = tmp_path / "a.edgelist"
    nx.bipartite.write_edgelist(G, path)
    assert links(br.read_graph(path), "rating") == {
        ("ann", "tea", None),
        ("bob", "tea", None),
        ("bob", "jam", 2),
    }
    for H in (G, nx.convert_node_labels_to_integers(G)):
        for write, name in ((nx.write_adjlist, "a.adjlist"), (nx.write_edgelist, "a.txt")):
            write(H, tmp_path / name)
            with pytest.raises(br.DataError, match="does not keep the sides"):
                br.read_graph(tmp_path / name)


@pytest.mark.parametrize(
    ("kind", "rows", "expected"),
    [
        ("dynamic", "1 1 1 5\n1 1 -1 6\n1 2 -1 5\n1 2 1 6", {(1, 2, 1)}),
        ("signed", "1 1 -1\n1 2 1", {(1, 2, 1)}),
        ("posweighted", "1 1 40\n1 1 1", {(1, 1, 41)}),
        ("positive", "1 1\n1 1\n1 2", {(1, 1, 2), (1, 2, 1)}),
        ("multiweighted", "1 1 4\n1 1 -2", {(1, 1, -2)}),
        ("unweighted", "1 1", {(1, 1, None)}),
    ],
)
def test_konects_types(write, kind, rows, expected):
    assert links(br.read_graph(write(f"% bip {kind}\n{rows}\n", "out.a")), "rating") == expected


def test_repeats_in_matrixmarket_add_up(write):
    path = write("%%MatrixMarket matrix coordinate real general\n1 1 2\n1 1 4\n1 1 5\n")
    assert links(br.read_graph(path), "rating") == {(1, 1, 9)}
    assert links(br.read_graph(path, repeats="last"), "rating") == {(1, 1, 5)}


def test_the_web_of_lifes_abundances_are_no_species(write):
    text = '"","Abundance""","x","y"\n"Abundance""",0,7,9\n"a",5,2,0\n"b",8,1,3\n'
    G = br.read_graph(write(text), format="incidence")
    assert (links(G, "rating"), len(G)) == (WEB, 4)


def test_a_pajek_project(write):
    first = (
        "*Network Visits\n" + PAJEK + "*Edges\n1 3 2\n2 3\n2 4 3\n*Partition Sides\n*Vertices 4\n1\n1\n2\n2\n"
    )
    assert links(br.read_graph(write(first, "a.paj")), "rating") == WEB
    path = write(first + "*Network Later\n" + PAJEK + "*Edges\n1 4\n", "a.paj")
    with pytest.raises(br.DataError, match="sheet='Visits'"):
        br.read_graph(path)
    assert links(br.read_graph(path, sheet="Later")) == {("a", "y")}


def test_igraphs_names(tmp_path):
    G = nx.Graph([("n0", "n1")])
    nx.set_node_attributes(G, {"n0": {"type": False, "name": "ann"}, "n1": {"type": True, "name": "tea"}})
    path = tmp_path / "a.graphml"
    nx.write_graphml(G, path)
    assert links(br.read_graph(path)) == {("ann", "tea")}


@pytest.mark.parametrize("namespace", ["http://www.gexf.net/1.3", "http://gexf.net/1.3"])
def test_gephis_gexf(write, namespace):
    nodes = "".join(
        f'<node id="{node}"><attvalues><attvalue for="b" value="{side}"/></attvalues></node>'
        for node, side in zip("abxy", "0011", strict=True)
    )
    edges = '<edge source="a" target="x" weight="2"/><edge source="b" target="y" weight="3"/>'
    edges += '<edge source="b" target="x"/>'
    keys = '<attributes class="node"><attribute id="b" title="bipartite" type="integer"/></attributes>'
    graph = f"<graph>{keys}<nodes>{nodes}</nodes><edges>{edges}</edges></graph>"
    text = f'<gexf xmlns="{namespace}" version="1.3">{graph}</gexf>'
    assert links(br.read_graph(write(text, "a.gexf")), "rating") == WEB


def test_what_would_not_fit_is_refused_before_it_is_read(write):
    with pytest.raises(br.DataError, match="limit"):
        br.read_graph(write("*Vertices 30000000 5\n*Edges\n1 6\n", "a.net"))
    with pytest.raises(br.DataError, match=r"unpacked.*limit"):
        br.read_graph(write(gzip.compress(b"1,1\n" * 2**22) * 1000, "a.csv.gz"))
