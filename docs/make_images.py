"""Draw docs/images/ from data/movielens-small and Southern Women: ``python docs/make_images.py``."""

import io
import shutil
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import networkx as nx
from matplotlib.axes import Axes
from PIL import Image
from playwright.sync_api import sync_playwright

import bipartite_rec as br

DOCS = Path(__file__).resolve().parent
MOVIES, WOMEN = ("users", "movies"), ("women", "events")


def save(name: str, ax: Axes, dpi: int = 110) -> None:
    ax.figure.savefig(png := io.BytesIO(), dpi=dpi)
    plt.close(ax.figure)
    save_small(name, png)


def save_small(name: str, png: io.BytesIO) -> None:
    # 256 colors take a third of the space; this method keeps the faint links.
    image = Image.open(png).convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=2)
    image.save(DOCS / "images" / f"{name}.png", optimize=True)


def save_screenshots(G: nx.Graph) -> None:
    """Save pictures of the explorer and the report, as Chromium shows them."""
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        explorer = Path(folder, "explorer.html")
        report = Path(folder, "report.html")
        br.plot.explore(G, sides=MOVIES).save(explorer)
        br.write_report(G, report, name="movielens-small")

        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 760}, reduced_motion="reduce")
        for name, address in ("explorer", f"{explorer.as_uri()}#node=608"), ("report", report.as_uri()):
            page.goto(address, wait_until="networkidle")
            save_small(name, io.BytesIO(page.screenshot()))


def main() -> None:
    G = br.read_graph(DOCS.parent / "data" / "movielens-small", min_rating=3)
    save("map", br.plot.projection(G, title="A map of MovieLens", sides=MOVIES), dpi=160)

    levels = br.hierarchy(G, levels=2)
    _, (left, right) = plt.subplots(1, 2, figsize=(13, 5), layout="constrained")
    br.plot.projection(G, color="year", labels=12, title="By year", sides=MOVIES, ax=left)
    save(
        "colors",
        br.plot.projection(G, color="genres", labels=False, title="By genre", sides=MOVIES, ax=right),
    )
    save("around-map", br.plot.projection(G, levels, around="Fargo", sides=MOVIES))
    route = br.path(G, "Toy Story", "The Shining")
    save(
        "path",
        br.plot.projection(G, levels, highlight=route, title="From Toy Story to The Shining", sides=MOVIES),
    )
    save("within", br.plot.projection(G, levels, within=1, sides=MOVIES))
    save("alluvial", br.plot.alluvial(levels))
    save("profile", br.plot.profile(levels[0], sides=MOVIES))
    save("roles", br.plot.roles(G, levels, sides=MOVIES))

    model = br.NBI().fit(G)
    highlight = {"Liked by user 7": G["user:7"], "Recommended": model.recommend(7)}
    save("highlight", br.plot.projection(G, highlight=highlight, sides=MOVIES))
    save("communities", br.plot.communities(G, sides=MOVIES))
    save("matrix", br.plot.matrix(G, sides=MOVIES))
    save("explanation", br.plot.explanation(model, 7, "Pulp Fiction", sides=MOVIES))
    save("degrees", br.plot.degrees(G, sides=MOVIES))

    result = br.evaluate([br.GRM(), br.CF(), br.NBI(), br.RP3Beta()], *br.split(G))
    _, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4), layout="constrained")
    br.plot.hitting_rate(result, ax=left)
    save("accuracy", br.plot.ranks(result, ax=right))
    save("compare", br.plot.compare(result))

    hybrids = [br.Hybrid(lam) for lam in (0, 0.1, 0.2, 0.4, 1)]
    save("tradeoff", br.plot.tradeoff(br.cross_validate(hybrids, G, splits=3)))

    women = br.datasets.southern_women()
    save("women-communities", br.plot.communities(women, sides=WOMEN))
    save("women-bipartite", br.plot.bipartite(women, sides=WOMEN))
    save("significance", br.plot.significance(br.significance(women)))
    ax = plt.subplots(figsize=(3.4, 3.4), layout="constrained")[1]
    save("column", br.plot.matrix(women, order="nested", sides=WOMEN, ax=ax), dpi=150)

    save_screenshots(G)


if __name__ == "__main__":
    plt.switch_backend("agg")
    main()
