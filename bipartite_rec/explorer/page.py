"""The explorer as Python sees it: a page to save or display, whose selection can be read and set.

The page is one HTML file, which holds its data, its styles and its script. The script knows a node by its
place on the map, where the most popular comes first.
"""

from __future__ import annotations

import base64
import io
import re
import uuid
from collections.abc import Callable, Hashable
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from bipartite_rec.communities.network import AnyGraph
from bipartite_rec.display.graph_view import GraphView, Weight, map_source_for
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import Levels
from bipartite_rec.display.wording import SIDES, Sides, noun_for, require_sides
from bipartite_rec.errors import Argument, DataError, UsageError, require_choice, require_count
from bipartite_rec.explorer.contents import Contents, Discs, contents_of
from bipartite_rec.explorer.node_list import NodeList
from bipartite_rec.files import PathLike, atomic_output
from bipartite_rec.maps import Map

MAX_NODES = 100_000
# If the caller gives no communities, so many levels of them are found.
_DEFAULT_LEVELS = 3

_WEB_FOLDER = Path(__file__).parent / "web"
# This matches an import statement of JavaScript, and captures the path of the module.
_IMPORT_STATEMENT = re.compile(r'^import [^;]*? from "(.+?)";\n', re.MULTILINE)


class Explorer:
    """An interactive map, which displays in Jupyter. `explore` makes it.

    Attributes
    ----------
    title
        Its heading.
    html
        The whole page.

    See Also
    --------
    plot.explore : Make an interactive map.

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
        self.html = _template("explorer.html").render(
            title=title,
            count=contents.count_in_words,
            caption=contents.caption,
            contents=contents.data,
            script=_bundled_script(),
        )
        self._contents = contents
        self._side = contents.node_map.side
        self._positions = contents.node_map.nodes
        # In a notebook, the widget finds the frames that show this page by their name.
        self._frame_name = uuid.uuid4().hex

    @property
    def nodes(self) -> list[Hashable]:
        """The nodes on the map, the most popular first."""
        return self._nodes_at(slice(None))

    @property
    def selected(self) -> list[Hashable]:
        """The nodes that were last clicked, lassoed or found in a live notebook. Setting it moves the map.

        It takes ids, node names, titles, or a table from ``recommend``.
        """
        return NodeList(self._nodes_at(self._widget.selected), "selected")

    @selected.setter
    def selected(self, nodes: Any) -> None:
        self._widget.selected = self._places_of(nodes)

    @property
    def basket(self) -> list[Hashable]:
        """The nodes in the basket, in the order in which they were picked. It is set as `selected` is."""
        return NodeList(self._nodes_at(self._widget.basket), "basket")

    @basket.setter
    def basket(self, nodes: Any) -> None:
        if not self._contents.data["hasBasket"]:
            raise UsageError("A map of users has no basket. Map the items, or set selected.")
        self._widget.basket = self._places_of(nodes)

    def on_select(self, callback: Callable[[list[Hashable]], object]) -> None:
        """Call a function whenever the selection changes in a running notebook.

        What the function prints or displays appears under the cell that called `on_select`.

        Parameters
        ----------
        callback : function
            It gets the list of selected nodes.

        See Also
        --------
        plot.explore : Make an interactive map.

        Examples
        --------
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> page = br.plot.explore(G)
        >>> page.on_select(print)
        >>> page.selected = ["E8"]
        ['item:E8']
        """
        from bipartite_rec.explorer.widget import with_output_in_this_cell

        notify = with_output_in_this_cell(lambda: callback(list(self.selected)))
        self._widget.observe(lambda _: notify(), "selected")

    def save(self, path: PathLike) -> None:
        """Write the map as one HTML file, which needs neither a network nor Python.

        Parameters
        ----------
        path : str or path
            The file to write.

        See Also
        --------
        write_report : Write a whole report as one page.

        Examples
        --------
        >>> import pathlib, tempfile
        >>> import bipartite_rec as br
        >>> G = br.datasets.southern_women()
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     br.plot.explore(G).save(pathlib.Path(folder, "map.html"))
        """
        with atomic_output(path) as temporary_path:
            temporary_path.write_text(self.html, encoding="utf-8")

    def _nodes_at(self, places: list[int] | slice) -> list[Hashable]:
        """Return the names of the nodes at these places on the map."""
        return [self._side.nodes[position] for position in self._positions[places]]

    def _places_of(self, nodes: Any) -> list[int]:
        """Return the places on the map of the nodes that the caller names, each of them once."""
        positions = self._side.locate_all([] if nodes is None else nodes)
        place_of_position = np.full(len(self._side), -1)
        place_of_position[self._positions] = np.arange(len(self._positions))
        places = place_of_position[positions]
        missing = positions[places < 0]
        if len(missing):
            raise DataError(
                f"The map lacks {self._side.describe(missing[:3].tolist())}: it holds the linked nodes, "
                "up to max_nodes. Choose among page.nodes."
            )
        return list(dict.fromkeys(places.tolist()))

    @cached_property
    def _widget(self) -> Any:
        # The import is late, so that a page that is only saved does not load the widget libraries.
        from bipartite_rec.explorer.widget import SelectionWidget

        return SelectionWidget(self._frame_name)

    def _repr_html_(self) -> str:
        return _template("cell.html").render(
            frame=self._frame_name,
            title=self.title,
            page=self.html,
            picture=_still_picture(self._contents.discs),
        )

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)
        self._widget.start()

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
    max_nodes: int = MAX_NODES,
    title: str | Literal[False] | None = None,
    caption: str | Literal[False] | None = None,
    sides: Sides = SIDES,
    seed: int = 0,
) -> Explorer:
    """Make an interactive map of the items, on which you can zoom, search and try recommendations.

    A map of items contains no user, and no user's links.

    Parameters
    ----------
    graph : networkx.Graph, Biadjacency or Projection
        A bipartite graph, or a projection. In a projection, a node's heaviest edges are its neighbors.
    communities : Hierarchy, Communities, list of sets or dict, optional
        The communities to show. By default three levels are found with `hierarchy`.
    onto : {"items", "users"}, default "items"
        The side of a bipartite graph to map.
    color : str, dict or Series, optional
        What to color the nodes by: a node attribute, a name from `measure`, "year", or a value for each node.
        The page's menu also offers the genres, the year and some measures.
    size : str, dict or Series, optional
        What to size the nodes by: a numeric node attribute, a name from `measure`, "year", or a number for
        each node.
    weight : str or False, optional
        The edge attribute that links are weighted by. By default it is the one that the communities were
        found with. False counts every link as 1.
    min_shared : int, default 2
        The number of users that two items must share to be neighbors. With 1, the page can reveal what a
        single user has.
    max_nodes : int, default 100000
        The most nodes to show, up to 100,000. The most popular are chosen.
    title : str or False, optional
        A title in place of the automatic one, or False for none.
    caption : str or False, optional
        A caption in place of the automatic one, or False for none.
    sides : (str, str), default ("users", "items")
        What to call the users and the items, in the plural, such as ``("plants", "pollinators")``.
    seed : int, default 0
        The seed of the random numbers. The same seed gives the same result.

    Returns
    -------
    Explorer
        It displays in Jupyter. Its ``save`` writes one HTML file that works offline.

    See Also
    --------
    plot.projection : Draw a map.
    write_report : Write a whole report as one page.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.plot.explore(br.datasets.southern_women(), sides=("women", "events"))
    <Explorer: A map of the events. Display it in Jupyter, or call .save('map.html')>
    """
    require_sides(sides)
    require_choice("onto", onto, ("items", "users"))
    min_shared = require_count("min_shared", min_shared)
    max_nodes = require_count("max_nodes", max_nodes)
    if max_nodes > MAX_NODES:
        raise UsageError(f"An explorer holds {MAX_NODES:,} nodes at most. Lower ", Argument("max_nodes"), ".")

    source = map_source_for(graph, communities, weight, onto)
    view = GraphView(
        source.graph,
        (source.side,),
        communities,
        color=color,
        size=size,
        weight=source.weight,
        seed=seed,
        depth=_DEFAULT_LEVELS,
    )
    node_map = Map.for_explorer(source, max_nodes, min_shared)
    contents = contents_of(node_map, view, sides, min_shared)
    if caption is not None:
        contents = contents._replace(caption=caption or "")
    if title is None:
        title = f"A map of the {noun_for(source.side, sides)}"
    return Explorer(title or "", contents)


def _still_picture(discs: Discs) -> str:
    """Return the map as a JPEG in a data URL, for a notebook that does not show the page's frame."""
    from matplotlib.figure import Figure

    # The order is reversed so that the most popular nodes are drawn last, on top of the others.
    xy = discs.xy[::-1]
    colors = discs.colors[::-1].tolist()
    smallest_area = min(120 / np.sqrt(len(xy) + 1), 12)
    areas = (1 + 3.6 * discs.sizes[::-1]) ** 2 * smallest_area

    figure = Figure((5.4, 4.5))
    ax = figure.add_axes((0, 0, 1, 1), aspect="equal")
    # On the page y runs down, and in Matplotlib it runs up.
    ax.scatter(xy[:, 0], -xy[:, 1], s=areas, c=colors, linewidths=0)
    ax.set_axis_off()
    jpeg = io.BytesIO()
    figure.savefig(jpeg, format="jpeg", dpi=100, facecolor="white")
    return "data:image/jpeg;base64," + base64.b64encode(jpeg.getvalue()).decode()


@cache
def _bundled_script() -> str:
    """Return the script's modules as one, each after those that it imports.

    They then share one scope, so no two modules may declare the same name.
    """
    sources: dict[Path, str] = {}

    def add_module(path: Path) -> None:
        if path in sources:
            return
        source = path.read_text(encoding="utf-8")
        for imported in _IMPORT_STATEMENT.findall(source):
            add_module((path.parent / imported).resolve())
        sources[path] = _IMPORT_STATEMENT.sub("", source)

    add_module(_WEB_FOLDER / "main.js")
    return "\n".join(sources.values())


@cache
def _template(name: str) -> Any:
    # Every figure imports this module, and most never need Jinja.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("bipartite_rec.explorer", "web"), autoescape=True, undefined=StrictUndefined
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    return templates.get_template(name)
