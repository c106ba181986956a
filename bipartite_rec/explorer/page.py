"""The explorer as Python sees it: a page to save or display, whose selection can be read and set."""

import base64
import io
import uuid
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, Literal

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.display.graph_view import GraphView, Weight, map_source_for
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import Levels
from bipartite_rec.display.wording import SIDES, Sides, noun_for, require_sides
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.explorer.contents import Contents, contents_of
from bipartite_rec.explorer.packing import script
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.maps import Map

MOST_NODES = 100_000
LEVELS = 3
_PAGES = Environment(
    loader=PackageLoader("bipartite_rec.explorer", "web"), autoescape=True, undefined=StrictUndefined
)
_PAGES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}


class Explorer:
    """An interactive map, which displays in Jupyter. `explore` makes it.

    Attributes
    ----------
    title
        Its heading.
    html
        The whole page.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> page = br.plot.explore(br.datasets.southern_women())
    >>> page.selected = ["E8", "E9"]
    >>> page.selected
    ['item:E8', 'item:E9']
    """

    def __init__(self, title: str, contents: Contents) -> None:
        self.title = title
        self.html = _PAGES.get_template("explorer.html").render(
            title=title,
            count=contents.extent,
            caption=contents.caption,
            contents=contents.data,
            script=script(),
        )
        self._contents = contents
        self._side, self._positions = contents.node_map.side, contents.node_map.nodes
        self._frame = uuid.uuid4().hex

    @property
    def nodes(self) -> list[Hashable]:
        """The nodes on the map, the most popular first."""
        return self._nodes_at(slice(None))

    @property
    def selected(self) -> list[Hashable]:
        """The nodes that were last clicked, lassoed or found in a live notebook. Setting it moves the map.

        It takes ids, node names, titles, or a table from ``recommend``.
        """
        return self._nodes_at(self._widget.selected)

    @selected.setter
    def selected(self, nodes: Any) -> None:
        self._widget.selected = self._places_of(nodes)

    @property
    def basket(self) -> list[Hashable]:
        """The nodes in the basket, in the order in which they were picked. It is set as `selected` is."""
        return self._nodes_at(self._widget.basket)

    @basket.setter
    def basket(self, nodes: Any) -> None:
        if not self._contents.data["hasBasket"]:
            raise UsageError("A map of users has no basket. Map the items, or set selected.")
        self._widget.basket = self._places_of(nodes)

    def on_select(self, callback: Callable[[list[Hashable]], object]) -> None:
        """Call ``callback(page.selected)`` whenever the selection changes."""
        self._widget.observe(lambda _: callback(self.selected), "selected")

    def save(self, path: PathLike) -> None:
        """Write the page as one HTML file."""
        with atomic_output(path) as draft:
            draft.write_text(self.html, encoding="utf-8")

    def _nodes_at(self, places: list[int] | slice) -> list[Hashable]:
        return [self._side.nodes[position] for position in self._positions[places]]

    def _places_of(self, nodes: Any) -> list[int]:
        positions = self._side.locate_all([] if nodes is None else nodes)
        places = np.full(len(self._side), -1)
        places[self._positions] = np.arange(len(self._positions))
        if len(missing := positions[places[positions] < 0]):
            raise DataError(
                f"The map lacks {self._side.describe(missing[:3].tolist())}: it holds the linked nodes, "
                "up to max_nodes. Choose among page.nodes."
            )
        return list(dict.fromkeys(places[positions].tolist()))

    @cached_property
    def _widget(self) -> Any:
        from bipartite_rec.explorer.widget import Bridge

        return Bridge(frame=self._frame)

    def _picture(self) -> str:
        from matplotlib.figure import Figure

        xy, colors, sizes = self._contents.discs
        figure = Figure((5.4, 4.5))
        ax = figure.add_axes((0, 0, 1, 1), aspect="equal")
        areas = (1 + 3.6 * sizes) ** 2 * min(120 / np.sqrt(len(xy) + 1), 12)
        ax.scatter(xy[::-1, 0], -xy[::-1, 1], s=areas[::-1], c=colors[::-1].tolist(), linewidths=0)
        ax.set_axis_off()
        figure.savefig(jpeg := io.BytesIO(), format="jpeg", dpi=100, facecolor="white")
        return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()

    def _repr_html_(self) -> str:
        cell = _PAGES.get_template("cell.html")
        return cell.render(frame=self._frame, title=self.title, page=self.html, picture=self._picture())

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)
        bundle, metadata = self._widget._repr_mimebundle_()
        display(bundle | {"text/plain": ""}, metadata=metadata, raw=True)

    def __repr__(self) -> str:
        return f"<Explorer: {self.title}. Display it in Jupyter, or call .save('map.html')>"


def explore(
    graph: AnyGraph,
    communities: Levels | None = None,
    *,
    onto: str = "items",
    color: Values | None = None,
    size: Values | None = None,
    weight: Weight = None,
    min_shared: int = 2,
    max_nodes: int = MOST_NODES,
    title: str | Literal[False] | None = None,
    caption: str | Literal[False] | None = None,
    sides: Sides = SIDES,
    seed: int = 0,
) -> Explorer:
    """Return a map of every linked item as a page to zoom, search, and fill a basket on.

    The result displays in Jupyter, where its ``selected`` follows the clicks. Its ``save`` writes one HTML
    file that needs no network. A map of items holds no user, and no user's links.

    Parameters
    ----------
    graph
        A bipartite graph or a `Biadjacency`; or a projection, whose heaviest edges are then the neighbors.
    communities
        A hierarchy, a `Communities`, a list of sets or a dict. By default, three levels of `hierarchy`.
    onto
        "items" or "users": the side of a bipartite graph to map.
    color, size
        A node attribute, a measure's name, "year", a dict or a Series. The page's menu of colors also has
        the genres, the year and the quicker measures.
    weight
        An edge attribute that a link counts for in place of 1. By default, that of `communities`.
    min_shared
        How many users two items must share to be neighbors. With 1, the page shows what single users have.
    max_nodes
        How many nodes to show, up to 100,000. The most popular are chosen.
    title, caption
        Text in place of the page's own, or False for none.
    sides
        What to call the users and the items, in the plural.
    seed
        The same seed gives the same page.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.plot.explore(br.datasets.southern_women(), sides=("women", "events"))
    <Explorer: A map of the events. Display it in Jupyter, or call .save('map.html')>
    """
    require_sides(sides)
    require_choice("onto", onto, ("items", "users"))
    min_shared = require_count("min_shared", min_shared)
    if require_count("max_nodes", max_nodes) > MOST_NODES:
        raise UsageError(
            f"An explorer holds {MOST_NODES:,} nodes at most. Lower ", Argument("max_nodes"), "."
        )
    source = map_source_for(graph, communities, weight, onto)
    side = source.side
    view = GraphView(source.graph, (side,), communities, color, size, source.weight, seed, depth=LEVELS)
    contents = contents_of(Map.for_explorer(source, max_nodes, min_shared), view, sides, min_shared)
    if caption is not None:
        contents = contents._replace(caption=caption or "")
    return Explorer(f"A map of the {noun_for(side, sides)}" if title is None else title or "", contents)
