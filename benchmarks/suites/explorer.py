"""The explorer: its size, the time to build, open and drag it, and its layout beside openTSNE's."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, sync_playwright
from scipy import sparse
from scipy.spatial import KDTree

import bipartite_rec as br
from benchmarks.harness import THREADS, Row, dataset, seconds
from bipartite_rec.maps import Map, MapSource
from bipartite_rec.maps.embedding import row_shares
from bipartite_rec.report import write_report

MOVIES = Path(__file__).resolve().parents[2] / "data" / "movielens-small"
FRAMES = 60
NEXT_FRAME = "new Promise(requestAnimationFrame)"
# Arrow keys move the map as a drag does, and need no round trip to the browser for each frame.
PAN = f"""async () => {{
    const started = performance.now();
    for (let frame = 0; frame < {FRAMES}; frame++) {{
        const key = frame % 4 < 2 ? "ArrowLeft" : "ArrowRight";
        surface.dispatchEvent(new KeyboardEvent("keydown", {{key}}));
        await {NEXT_FRAME};
    }}
    return (performance.now() - started) / {FRAMES} / 1000;
}}"""


def in_browser(browser: Browser, path: Path, name: str) -> Iterator[Row]:
    page = browser.new_page(viewport={"width": 1280, "height": 800}, offline=True)
    started = time.perf_counter()
    page.goto(path.as_uri())
    page.wait_for_function("window.explorer")
    page.evaluate(f"async () => {{ await {NEXT_FRAME}; await {NEXT_FRAME}; }}")
    yield Row("open, to the first frame", name, time.perf_counter() - started, {}, "headless Chromium")
    for view, address in (("the whole map", "#"), ("zoomed in 4x", "#view=0_0_4")):
        page.goto(path.as_uri() + address)
        yield Row(f"a frame of panning, {view}", name, page.evaluate(PAN), {}, "60 a second at most")
    page.close()


def share_nearby(lists: sparse.csr_array, xy: np.ndarray) -> float:
    """The share of the listed neighbors that are among their node's 50 nearest on the page."""
    nearest, pairs = KDTree(xy).query(xy, 51)[1], lists.tocoo()
    return (nearest[pairs.row] == pairs.col[:, None]).any(axis=1).mean()


def layout(B: br.Biadjacency, name: str) -> Row:
    """The peer gets only the nodes with neighbors, so that no other can take a place among the 50."""
    from openTSNE import TSNE, affinity

    node_map = Map.for_explorer(MapSource.of(B), len(B.items), min_shared=2)
    lists = node_map.layout_neighbors
    listed = np.diff(lists.indptr) > 0
    shares = row_shares(inner := lists[listed][:, listed])
    affinities = affinity.PrecomputedAffinities(sparse.csr_matrix(shares + shares.T))
    started = time.perf_counter()
    theirs = TSNE(initialization="spectral", n_jobs=THREADS, random_state=0).fit(affinities=affinities)
    peers = {"openTSNE": time.perf_counter() - started}
    note = (
        f"ten most similar among the 50 nearest: {share_nearby(lists, node_map.round_positions(0)):.3f}; "
        f"openTSNE {share_nearby(inner, np.asarray(theirs)):.3f}"
    )
    return Row("layout", name, seconds(partial(node_map.round_positions, 0)), peers, note)


def run() -> Iterator[Row]:
    movies = br.Biadjacency.read(MOVIES, min_rating=3)
    br.plot.explore(movies)  # compiles the kernels
    with (
        tempfile.TemporaryDirectory() as folder,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        for name, B in (("movielens-small", movies), ("gowalla", dataset("gowalla"))):
            path = Path(folder, f"{name}.html")
            built = seconds(lambda B=B, path=path: br.plot.explore(B).save(path))
            yield Row("plot.explore and save", name, built, {}, f"{path.stat().st_size / 1e6:.2f} MB")
            yield from in_browser(browser, path, name)
        report = partial(write_report, movies, Path(folder, "report.html"), name="movies")
        report()
        yield Row("write_report", "movielens-small", seconds(report), {})
    yield layout(movies, "movielens-small")
    yield layout(dataset("lastfm-2k"), "lastfm-2k")
