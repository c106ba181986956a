import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import networkx as nx
import pytest

import bipartite_rec as br
from bipartite_rec import datasets


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A local stand-in for GroupLens's site, with an empty cache in tmp_path/cache."""
    path = tmp_path / "ml-1m.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("ml-1m/ratings.dat", "1::1::5::978300760\n1::2::1::978300761\n")
        archive.writestr("ml-1m/movies.dat", "1::Heat (1995)::Crime\n2::Big (1988)::Comedy\n")
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    monkeypatch.setattr(datasets, "MOVIELENS_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setitem(datasets.MOVIELENS, "1m", "sha256:" + hashlib.sha256(path.read_bytes()).hexdigest())
    monkeypatch.setenv("BIPARTITE_REC_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("time.sleep", lambda seconds: None)  # between retries
    yield path
    server.shutdown()
    server.server_close()


def test_a_download_is_cached(site):
    G = datasets.movielens("1m")
    assert [G.nodes[item]["title"] for item in G["user:1"]] == ["Heat (1995)"]
    site.unlink()
    assert datasets.movielens("1m", min_rating=None, as_graph=False).matrix.nnz == 2


def test_a_failed_download_says_where_to_put_the_files(site):
    site.unlink()
    with pytest.raises(br.DataError, match=r"ml-1m\.zip.*cache.*BIPARTITE_REC_DATA"):
        datasets.movielens("1m")


def test_a_changed_archive_is_refused_and_not_kept(site):
    site.write_bytes(b"other")
    with pytest.raises(br.DataError, match="checksum"):
        datasets.movielens("1m")
    assert not list((site.parent / "cache").iterdir())


def test_a_folder_of_ones_own_is_used(site, shared_data, monkeypatch):
    monkeypatch.setenv("BIPARTITE_REC_DATA", str(shared_data))
    assert repr(datasets.movielens(as_graph=False)) == "<Biadjacency: 943 users, 1,682 items, 82,520 links>"


def test_an_unknown_edition_lists_the_known():
    with pytest.raises(ValueError, match="'latest-small'"):
        datasets.movielens("10k")


def test_southern_women_are_those_of_networkx():
    edges = {(u[5:], i[5:]) for u, i in datasets.southern_women().edges}
    assert edges == set(nx.davis_southern_women_graph().edges)


def test_the_data_that_comes_with_the_project():
    B = br.Biadjacency.read(Path(__file__).parents[1] / "data" / "movielens-small")
    assert (*B.matrix.shape, B.matrix.nnz) == (671, 9066, 100_004)
    assert B.item_side.titles[B.items.get_loc(73)] == "Misérables, Les (1995)"
