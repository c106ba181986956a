"""Gather a report's parts, and fill its template."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from bipartite_rec import __version__, plot
from bipartite_rec.communities import Communities
from bipartite_rec.display import glossary
from bipartite_rec.display.wording import Sides, require_sides
from bipartite_rec.errors import require_count
from bipartite_rec.explorer import explore
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.graph import Biadjacency, GraphLike, as_biadjacency
from bipartite_rec.graph.biadjacency import link_attribute_label
from bipartite_rec.plurals import singular
from bipartite_rec.progress import progress_bar
from bipartite_rec.report import findings
from bipartite_rec.report.data_facts import default_sides, facts
from bipartite_rec.report.elements import CHART_INCHES, Image, image
from bipartite_rec.report.models import model_sections
from bipartite_rec.report.structure import Structure, structure

_TEMPLATES = Environment(
    loader=PackageLoader("bipartite_rec.report", "page"), autoescape=True, undefined=StrictUndefined
)


def write_report(
    B: GraphLike,
    path: PathLike,
    *,
    name: str = "User-item data",
    sides: Sides | None = None,
    weight: str | None = None,
    min_shared: int = 2,
    filters: Sequence[str] = (),
    notes: Sequence[str] = (),
    seed: int = 0,
    executor: Any = None,
) -> None:
    """Write a report on a data set, as one HTML page that works offline.

    The page starts with its findings. It then shows a map, the communities and their test against chance, a
    comparison of models, some recommendations, and the interactive explorer.

    Parameters
    ----------
    B : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    path : str or path
        The HTML file to write.
    name : str, default "User-item data"
        What the page calls the data.
    sides : (str, str), optional
        What to call the users and the items, in the plural. By default they are "users" and "movies" for
        MovieLens, and otherwise "users" and "items".
    weight : str, optional
        The name of an edge attribute, such as "rating", that weights the links when communities are found and
        tested.
    min_shared : int, default 2
        The number of users that two items must share to be neighbors in the explorer. What fewer users stand
        behind is left out of it. For data that is not about people, such as a pollination web, pass 1.
    filters : list of str, optional
        Sentences that say what was left out of the data, such as "Only ratings since 2010 count." They appear
        among the findings at the top.
    notes : list of str, optional
        Sentences on how the data was read. They appear in the section that says what counts as a link.
    seed : int, default 0
        The seed for the communities, the shuffles, the layout and the split into training and hidden links.
    executor : dask.distributed.Client or concurrent.futures.ProcessPoolExecutor, optional
        Where to compare the models while the rest of the page is made. By default all work runs in this
        process.

    See Also
    --------
    plot.explore : Make an interactive map.
    evaluate : Compare the accuracy of models.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.write_report(br.datasets.southern_women(), "report.html", name="Southern Women")  # doctest: +SKIP
    """
    require_count("min_shared", min_shared)
    B = as_biadjacency(B, weight, "rating", "time")
    if sides is None:
        sides = default_sides(B)
    require_sides(sides)
    B = _with_nouns(B, sides)
    if weight is not None:
        weight = link_attribute_label(B, weight)
    with atomic_output(path) as draft, progress_bar("Writing the report", total=4) as bar:
        pending_models = None
        if executor is not None:
            pending_models = executor.submit(model_sections, _with_own_sides(B), sides, seed)
        communities = structure(B, sides, weight, seed)
        bar.update()

        figure_options: dict[str, Any] = {
            "communities": communities.levels,
            "weight": weight,
            "sides": sides,
            "seed": seed,
        }
        images = _images(B, communities, figure_options)
        bar.update()

        explorer = explore(B, min_shared=min_shared, **figure_options)
        data_facts = facts(B, sides, weight)
        bar.update()

        models = model_sections(B, sides, seed) if pending_models is None else pending_models.result()
        broadest = communities.levels[0] if communities.levels else None
        page = _TEMPLATES.get_template("report.html").render(
            name=name,
            sides=sides,
            weight=weight,
            filters=[filters] if isinstance(filters, str) else filters,
            notes=[notes] if isinstance(notes, str) else notes,
            seed=seed,
            version=__version__,
            glossary=glossary,
            data_finding=findings.data_finding(B, sides),
            community_finding=findings.community_finding(broadest, sides),
            nestedness_finding=findings.nestedness_finding(communities.tests, sides),
            introductions=[] if broadest is None else findings.introductions(broadest, sides),
            facts=data_facts,
            images=images | models.images,
            structure=communities,
            models=models,
            explorer=explorer,
        )
        draft.write_text(page, encoding="utf-8")


def _with_nouns(B: Biadjacency, sides: Sides) -> Biadjacency:
    """Return a copy whose nodes without a title are called "senator 7", say, in place of "user 7"."""
    users = replace(B.user_side, noun=singular(sides[0]))
    items = replace(B.item_side, noun=singular(sides[1]))
    return replace(B, user_side=users, item_side=items)


def _with_own_sides(B: Biadjacency) -> Biadjacency:
    """Return a copy for a pool, which pickles it in another thread while our sides fill their caches."""
    return replace(B, user_side=replace(B.user_side), item_side=replace(B.item_side))


def _images(B: Biadjacency, communities: Structure, options: dict[str, Any]) -> dict[str, Image]:
    """Draw the figures of the graph, under the keys that the template knows them by."""
    inches = (11.2, 8.1) if len(B.items) > 40 else (9.0, 5.8)
    images = {
        "degrees": image(CHART_INCHES, plot.degrees, B, sides=options["sides"]),
        "map": image(inches, plot.projection, B, title=False, **options),
        "matrix": image(inches, plot.matrix, B, title=False, **options),
    }
    if communities.levels:
        images["communities"] = image(inches, plot.communities, B, title=False, **options)
        images |= _profile_image(communities.levels[0], options["sides"])
    # A third test, of counts, is in the table only.
    for test in communities.tests[:2]:
        images[test.statistic] = image(CHART_INCHES, plot.significance, test)
    return images


def _profile_image(communities: Communities, sides: Sides) -> dict[str, Image]:
    """Draw what marks each community, if anything does. The figure is higher if it has more to show."""
    traits = pd.concat([communities.traits(side="users"), communities.traits(side="items")])
    if traits.empty:
        return {}
    n_values = len(traits.drop_duplicates(["kind", "trait"]))
    height = min(3.0 + 0.3 * n_values, 9.0)
    return {"profile": image((11.2, height), plot.profile, communities, title=False, sides=sides)}
