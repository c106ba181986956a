"""Gather a report's parts, and fill its template."""

import base64
import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib import style
from matplotlib.figure import Figure

from bipartite_rec import __version__, plot
from bipartite_rec.explorer import explore
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.graph import GraphLike, as_biadjacency
from bipartite_rec.plot.drawing.wording import SIDES, Sides, require_sides
from bipartite_rec.progress import progress_bar
from bipartite_rec.report.data_facts import facts
from bipartite_rec.report.models import comparison, samples
from bipartite_rec.report.structure import structure

_DPI = 150
_CHART = (5.6, 4.0)


class _Image(NamedTuple):
    address: str
    caption: str


def write_report(
    B: GraphLike,
    path: PathLike,
    *,
    name: str,
    sides: Sides = SIDES,
    weight: str | None = None,
    notes: Sequence[str] = (),
    seed: int = 0,
) -> None:
    """Write a page that opens offline: the data, its communities against chance, models, and the explorer.

    Parameters
    ----------
    B
        A `Biadjacency` or a bipartite graph.
    path
        The HTML file. It appears whole or not at all.
    name
        What the page calls the data.
    sides
        What to call the users and the items, in the plural.
    weight
        An edge attribute that a link counts for in the communities and on the maps.
    notes
        Sentences on how the data was read or filtered, for the part that says what counts as a link.
    seed
        For the communities, the shuffles, the layout and the split into training and probe links.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> from bipartite_rec.report import write_report
    >>> write_report(br.datasets.southern_women(), "report.html", name="Southern Women")  # doctest: +SKIP
    """
    require_sides(sides)
    B = as_biadjacency(B, weight, "rating", "time")
    with atomic_output(path) as draft:
        found = structure(B, sides, weight, seed)
        compared, shown = comparison(B, sides, seed), samples(B, sides)
        size = (11.2, 8.1) if len(B.items) > 40 else (9.0, 5.8)
        options: dict[str, Any] = {
            "communities": found.levels,
            "weight": weight,
            "sides": sides,
            "seed": seed,
        }
        drawings: dict[str, tuple[Callable[..., Any], tuple[float, float]]] = {
            "degrees": (partial(plot.degrees, B, sides=sides), _CHART),
            "map": (partial(plot.projection, B, title=False, **options), size),
            "matrix": (partial(plot.matrix, B, title=False, **options), size),
        }
        if found.levels:
            drawings["communities"] = partial(plot.communities, B, title=False, **options), size
        for test in found.tests:
            drawings[test.statistic] = partial(plot.significance, test), _CHART
        if compared:
            drawings["hitting_rate"] = partial(plot.hitting_rate, compared.evaluation), _CHART
            drawings["compare"] = (
                partial(plot.compare, compared.evaluation, compared.best, metric=compared.metric),
                _CHART,
            )
        if shown:
            drawings["explanation"] = partial(plot.explanation, *shown[0].case, sides=sides), (10.5, 6.0)
        images = {}
        with progress_bar("Drawing", len(drawings)) as bar:
            for key, (draw, inches) in drawings.items():
                images[key] = _image(draw, inches)
                bar.update()
        pages = Environment(
            loader=PackageLoader("bipartite_rec.report", "page"), autoescape=True, undefined=StrictUndefined
        )
        page = pages.get_template("report.html").render(
            name=name,
            sides=sides,
            notes=[notes] if isinstance(notes, str) else notes,
            seed=seed,
            version=__version__,
            facts=facts(B, sides, weight),
            images=images,
            structure=found,
            comparison=compared,
            samples=shown,
            explorer=explore(B, **options),
        )
        draft.write_text(page, encoding="utf-8")


def _image(draw: Callable[..., Any], inches: tuple[float, float]) -> _Image:
    """A figure as a data address. It bypasses pyplot, so no window opens and no notebook shows it."""
    with style.context("default"):
        figure = Figure(inches, layout="constrained")
        caption = draw(ax=figure.add_subplot()).get_label()
        figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return _Image("data:image/png;base64," + base64.b64encode(png.getvalue()).decode(), caption)
