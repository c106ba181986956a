"""Users and items together, by community.

A small graph is drawn node by node, here. A large one gets a row for each community, from `community_rows`.
"""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from scipy import sparse

from bipartite_rec.display.graph_view import Weight
from bipartite_rec.display.node_values import Values
from bipartite_rec.display.shown_communities import Levels
from bipartite_rec.display.wording import SIDES, Sides, Wording, require_header, require_sides
from bipartite_rec.graph import GraphLike
from bipartite_rec.maps.embedding import stress_layout
from bipartite_rec.maps.map import FEW_NODES
from bipartite_rec.plot.community_rows import draw_community_rows
from bipartite_rec.plot.content.community_links import CommunityLinks, community_links, degrees_of
from bipartite_rec.plot.content.figure_data import BipartiteData, Labels
from bipartite_rec.plot.content.node_style import line_widths
from bipartite_rec.plot.drawing.canvas import ITEM_MARKER, USER_MARKER, Canvas
from bipartite_rec.plot.map.node_link import NodeLinkDiagram
from bipartite_rec.plurals import counted

_MAX_NODES_DRAWN_WHOLE = 250


def communities(
    G: GraphLike,
    communities: Levels | None = None,
    *,
    color: Values | None = None,
    size: Values | None = None,
    labels: Labels = None,
    weight: Weight = None,
    title: Wording = None,
    caption: Wording = None,
    sides: Sides = SIDES,
    seed: int = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw the users and the items in their communities.

    A graph of up to 250 nodes is drawn node by node, with triangles for users and circles for items. A larger
    graph gets a row for each of its ten largest communities. Ribbons then show where the links of each
    community's users go. Nodes without links are left out.

    Parameters
    ----------
    G : networkx.Graph or Biadjacency
        The bipartite graph of users and items.
    communities : Communities, Hierarchy, list of sets or dict, optional
        The communities to show. By default they are found with `hierarchy`, and shown only if they beat
        chance.
    color : str, dict or Series, optional
        What to color the nodes by: a node attribute, a name from `measure`, "year", or a value for each node.
        Numbers get a color bar, and categories a legend. By default the color shows the community.
    size : str, dict or Series, optional
        What to size the nodes by: a numeric node attribute, a name from `measure`, "year", or a number for
        each node.
    labels : False, int or list, optional
        Which nodes to name: none, this many, or the nodes in this list. In a large graph, the names stand
        beside each row.
    weight : str or False, optional
        The edge attribute that links are weighted by. By default it is the one that the communities were
        found with. False counts every link as 1.
    title : str or False, optional
        A title in place of the automatic one, or False for none.
    caption : str or False, optional
        A caption in place of the automatic one, or False for none. ``ax.get_label()`` returns the caption.
    sides : (str, str), default ("users", "items")
        What to call the users and the items, in the plural, such as ``("plants", "pollinators")``.
    seed : int, default 0
        The seed for the layout and the default communities. The same seed draws the same picture.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default a new figure is made.

    Returns
    -------
    matplotlib.axes.Axes
        The finished figure. Save it with ``ax.figure.savefig("figure.pdf")``.

    See Also
    --------
    plot.projection : Draw a map.
    plot.matrix : Draw the link matrix.
    plot.profile : Draw which attributes mark each community.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> G = br.datasets.southern_women()
    >>> ax = br.plot.communities(G, br.leiden(G), sides=("women", "events"))
    >>> ax.texts[0].get_text()
    'Communities of women and events'
    """
    header = require_header(title, caption)
    require_sides(sides)
    data = BipartiteData.of(G, communities, color=color, size=size, labels=labels, weight=weight, seed=seed)
    shown = community_links(data)
    subject = "No communities" if data.tested.communities is None else "Communities"
    default_title = f"{subject} of {sides[0]} and {sides[1]}"
    n_linked = np.count_nonzero(degrees_of(data.graph.weighted(data.weight)))
    if not 0 < n_linked <= _MAX_NODES_DRAWN_WHOLE:
        return draw_community_rows(ax, data, shown, header, default_title, sides)

    canvas = Canvas(ax, (640, 460) if n_linked <= FEW_NODES else (800, 580))
    diagram, widths_caption = _diagram_of_every_node(data, shown, sides)
    caption_text = shown.summary + shown.left_out
    box = canvas.write_header(header, default_title, caption_text, diagram.caption + widths_caption)
    n_users, n_items = shown.matrix.shape
    markers = [(counted(n_users, sides[0]), USER_MARKER), (counted(n_items, sides[1]), ITEM_MARKER)]
    diagram.draw(canvas, box, markers)
    return canvas.ax


def _diagram_of_every_node(
    data: BipartiteData, shown: CommunityLinks, sides: Sides
) -> tuple[NodeLinkDiagram, str]:
    """Return a diagram of the nodes that are shown, and a caption's sentence on the widths of its lines."""
    A = shown.matrix
    adjacency = sparse.block_array([[None, A], [A.T, None]], format="csr")
    widths, widths_caption = line_widths(sparse.triu(adjacency, 1).tocoo().data, data.weight)
    sizes = data.sizes(shown.nodes, "number of links", shown.degrees)
    markers = np.repeat([USER_MARKER, ITEM_MARKER], A.shape)
    positions = stress_layout(adjacency, np.random.default_rng(data.seed))
    diagram = NodeLinkDiagram(
        data=data,
        nodes=shown.nodes,
        coloring=shown.coloring,
        popularity=shown.degrees,
        sizes=sizes,
        markers=markers,
        links=adjacency,
        widths=widths,
        positions=positions,
        users=sides[0],
    )
    return diagram, widths_caption
