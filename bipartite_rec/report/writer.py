"""Gather a report's parts, and fill its template."""

import base64
import io
from collections.abc import Callable
from functools import partial
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import style
from matplotlib.figure import Figure

from bipartite_rec import __version__, plot
from bipartite_rec.communities import leiden
from bipartite_rec.explorer import explore
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.plot.drawing.wording import counted
from bipartite_rec.progress import Progress
from bipartite_rec.report.findings import community_rows, comparison, facts, samples

_DPI = 150
_CHART = (5.6, 4.0)


def write_report(B: GraphLike, path: PathLike, *, name: str, seed: int = 0) -> None:
    """Write a page that opens offline: figures, map, communities, models compared, recommendations, explorer.

    Parameters
    ----------
    B
        A `Biadjacency` or a bipartite graph.
    path
        The HTML file. It appears whole or not at all.
    name
        What the page calls the data.
    seed
        For the communities, the layout and the split into training and probe links.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> from bipartite_rec.report import write_report
    >>> write_report(br.datasets.southern_women(), "report.html", name="Southern Women")  # doctest: +SKIP
    """
    B = as_biadjacency(B)
    with atomic_output(path) as draft:
        groups, compared, shown = leiden(B, seed=seed), comparison(B, seed), samples(B)
        size = (11.2, 8.1) if len(B.items) > 40 else (9.0, 5.8)
        options: dict[str, Any] = {"communities": groups, "title": "", "seed": seed}
        drawings: dict[str, tuple[Callable[..., Any], tuple[float, float]]] = {
            "degrees": (partial(plot.degrees, B), _CHART),
            "map": (partial(plot.projection, B, **options), size),
            "communities": (partial(plot.communities, B, **options), size),
            "matrix": (partial(plot.matrix, B, **options), size),
        }
        if compared:
            drawings["hitting_rate"] = partial(plot.hitting_rate, compared.evaluation), _CHART
            drawings["ranks"] = partial(plot.ranks, compared.evaluation), _CHART
        if shown:
            drawings["explanation"] = partial(plot.explanation, *shown[0].case), (10.5, 6.0)
        images = {}
        with Progress("Drawing", len(drawings)) as bar:
            for key, (draw, inches) in drawings.items():
                images[key] = _image(draw, inches)
                bar.advance()
        pages = Environment(
            loader=PackageLoader("bipartite_rec.report", "page"), autoescape=True, undefined=StrictUndefined
        )
        page = pages.get_template("report.html").render(
            name=name,
            seed=seed,
            version=__version__,
            facts=facts(B),
            images=images,
            modularity=groups.modularity,
            community_count=counted(int((groups.sizes > 1).sum()), "communities"),
            communities=community_rows(groups),
            comparison=compared,
            samples=shown,
            explorer=explore(B, groups, seed=seed)._repr_html_(),
        )
        draft.write_text(page, encoding="utf-8")


def _image(draw: Callable[..., Any], inches: tuple[float, float]) -> str:
    """A figure as a data address. It bypasses pyplot, so no window opens and no notebook shows it."""
    with style.context("default"):
        figure = Figure(inches, layout="constrained")
        draw(ax=figure.add_subplot())
        figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
