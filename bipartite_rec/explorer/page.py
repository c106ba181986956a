"""The map as a web page: pan, zoom, search and click. It holds all that it needs, so it works offline."""

import html
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from bipartite_rec.communities import Partition
from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.plot.drawing.coloring import groups_of
from bipartite_rec.plot.drawing.palette import COLORS, GRAY, REST, is_light
from bipartite_rec.plot.drawing.wording import SIDES, Sides, full_name, noun_for, require_sides
from bipartite_rec.plot.map.contents import Atlas, atlas_of, heaviest, mappable
from bipartite_rec.plot.projection_map import FRAME, scene_of

_NEIGHBORS = 10
_LONGEST_LINK = 55  # on a large map; longer ones would gray it over


@dataclass(frozen=True, repr=False)
class Explorer:
    """An interactive map, which displays in Jupyter. `explore` makes it.

    Attributes
    ----------
    title
        Its heading.
    html
        The whole page.
    """

    title: str
    html: str

    def save(self, path: PathLike) -> None:
        """Write the page as one HTML file."""
        with atomic_output(path) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="{html.escape(self.title)}" sandbox="allow-scripts" '
            f'style="width:100%;height:680px;border:1px solid #dfe1e5" '
            f'srcdoc="{html.escape(self.html)}"></iframe>'
        )

    def __repr__(self) -> str:
        return f"<Explorer: {self.title}. Display it in Jupyter, or call .save('map.html')>"


def explore(
    graph: AnyGraph,
    communities: Partition | None = None,
    *,
    max_nodes: int = 2000,
    title: str | None = None,
    sides: Sides = SIDES,
    seed: int = 0,
) -> Explorer:
    """Return the map as a page on which to pan, zoom, search by title and click a node for its neighbors.

    The arguments are those of `projection`. The result displays in Jupyter, and its ``save`` writes
    one HTML file of about 5 MB that needs no network.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.plot.explore(br.datasets.southern_women(), sides=("women", "events"))
    <Explorer: A map of the events. Display it in Jupyter, or call .save('map.html')>
    """
    from jinja2 import Environment, PackageLoader
    from plotly.offline import get_plotlyjs

    converted = mappable(graph)
    require_sides(sides)
    atlas = atlas_of(converted, groups_of(converted, communities, seed), max_nodes)
    noun = noun_for(atlas.side, sides)
    title = f"A map of the {noun}" if title is None else title
    pages = Environment(loader=PackageLoader("bipartite_rec.explorer", "web"), autoescape=True)
    page = pages.get_template("explorer.html").render(
        title=title, noun=noun, caption=atlas.caption(noun), data=_data(atlas, seed), plotly=get_plotlyjs()
    )
    return Explorer(title, page)


def _data(atlas: Atlas, seed: int) -> dict[str, Any]:
    scene = scene_of(atlas, atlas.positions(seed))
    radii = scene.radii(FRAME)
    x, y = scene.spaced(FRAME, radii).round(1).T
    edges = sparse.triu(atlas.links).tocoo()
    lengths = np.hypot(x[edges.row] - x[edges.col], y[edges.row] - y[edges.col])
    drawn = (lengths < _LONGEST_LINK) | (edges.nnz < 1000)
    closest = heaviest(atlas.weights, _NEIGHBORS)
    return {
        "x": x.tolist(),
        "y": (-y).tolist(),
        "radius": radii.round(2).tolist(),
        "label": scene.names,
        "title": [full_name(atlas.side, position) for position in atlas.shown],
        "id": [str(own) for own in atlas.side.ids[atlas.shown].tolist()],
        "popularity": atlas.popularity.tolist(),
        "community": atlas.groups.labels[atlas.nodes].tolist(),
        "shade": scene.shades.tolist(),
        "neighbors": [own[row[own] > 0].tolist() for own, row in zip(closest, atlas.weights, strict=True)],
        "links": np.transpose(edges.coords)[drawn].tolist(),
        "allLinks": bool(drawn.all()),
        "namingOrder": scene.naming_order().tolist(),
        "colors": [*COLORS, GRAY],
        "light": [is_light(shade) for shade in range(REST + 1)],
        "names": {number: " · ".join(atlas.groups.names[number][:2]) for number in scene.numbers},
    }
