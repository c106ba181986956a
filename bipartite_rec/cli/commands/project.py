"""The command ``project``, which writes a projection or its backbone, as a table of edges or as a graph."""

from argparse import ArgumentParser, Namespace
from typing import Any

import networkx as nx
import pandas as pd

from bipartite_rec import projection
from bipartite_rec.cli.inputs import add_input_options, read_data
from bipartite_rec.cli.messages import log_shown_on_success, say
from bipartite_rec.cli.options import (
    add_output_options,
    add_running_options,
    check_output,
    checked_table_format,
    dask_client,
    given_options,
    output_is_graph,
)
from bipartite_rec.graph import Biadjacency, Side
from bipartite_rec.graph.biadjacency import side_named
from bipartite_rec.io.writers import write_graph, write_table
from bipartite_rec.projection.backbones.significant_edges import backbone
from bipartite_rec.projection.result import edge_frame
from bipartite_rec.projection.weightings import WEIGHTINGS

# These options go to `projection_matrix`, and of the backbones only "disparity" takes them.
_PROJECTION_OPTIONS = ("weighting", "top_k", "min_weight", "min_shared", "self_loops", "weight")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--onto", choices=("items", "users"), default="items")
    add(
        "--weighting",
        choices=WEIGHTINGS,
        metavar="NAME",
        help=f"{', '.join(WEIGHTINGS)} (default: the first)",
    )
    add("--top-k", type=int, metavar="K", help="keep each node's K heaviest edges")
    add("--min-weight", type=float, metavar="W", help="keep the edges of weight W and up")
    add("--min-shared", type=int, metavar="N", help="keep the edges of nodes that share N neighbors or more")
    add("--self-loops", action="store_true", default=None)
    add("--weight", metavar="ATTRIBUTE", help="let links count by this, such as rating")
    add(
        "--backbone",
        metavar="MODEL",
        help="instead, keep what sdsm, fdsm, hypergeometric or disparity finds significant",
    )
    add("--alpha", type=float, default=0.05, help="the backbone's significance level (default: %(default)s)")
    add("--correction", choices=("fdr", "holm", "bonferroni", "none"), default="fdr", help="for the backbone")
    add("--both-ways", action="store_true", help="in a table, list an undirected edge from each of its ends")
    add("--map", action="store_true", help="in a graph file, add a map's positions and communities for Gephi")
    add_input_options(parser)
    add_output_options(parser, graphs=True)
    add_running_options(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    as_graph = output_is_graph(arguments)
    check_output(arguments)
    table_format = None if as_graph else checked_table_format(arguments)
    options = given_options(arguments, _PROJECTION_OPTIONS)
    _require_compatible_options(arguments, options, as_graph)

    B = read_data(arguments)
    result: nx.Graph | projection.Projection
    if arguments.backbone:
        with log_shown_on_success(arguments):
            result = _backbone(arguments, B, options)
    else:
        with dask_client(arguments.scheduler) as client:
            result = projection.projection_matrix(B, arguments.onto, executor=client, **options)

    if arguments.map:
        _write_map(arguments, B, result if isinstance(result, nx.Graph) else result.to_graph())
    elif as_graph:
        write_graph(result, arguments.output)
    elif isinstance(result, nx.Graph):
        edges = result.to_directed(as_view=True) if arguments.both_ways else result
        write_table(_backbone_table(edges, side_named(B, arguments.onto)), arguments.output, table_format)
    else:
        write_table(result.to_frame(both_ways=arguments.both_ways), arguments.output, table_format)


def _require_compatible_options(arguments: Namespace, options: dict[str, Any], as_graph: bool) -> None:
    refused = [] if arguments.backbone == "disparity" else sorted(options)
    if arguments.scheduler:
        refused.append("scheduler")
    if arguments.backbone and refused:
        flag = refused[0].replace("_", "-")
        raise ValueError(f"--{flag} does not go with --backbone {arguments.backbone}. Leave one of them out.")
    if arguments.map and not as_graph:
        raise ValueError("--map needs a graph file to write, as in -o map.gexf.")
    if arguments.both_ways and as_graph:
        raise ValueError("--both-ways is for a table. Leave it out, or write one, as in -o edges.csv.")


def _backbone(arguments: Namespace, B: Biadjacency, options: dict[str, Any]) -> nx.Graph:
    """Return the backbone of the links, or of the projection that `options` ask for."""
    graph: Biadjacency | projection.Projection = B
    if options:
        options = {"weighting": "count", **options}
        graph = projection.projection_matrix(B, arguments.onto, **options)
    correction = None if arguments.correction == "none" else arguments.correction
    return backbone(
        graph,
        arguments.onto,
        arguments.backbone,
        alpha=arguments.alpha,
        correction=correction,
        seed=arguments.seed,
    )


def _write_map(arguments: Namespace, B: Biadjacency, P: nx.Graph) -> None:
    """Write the projection `P` with its layout, and with the communities of `B` if they beat chance."""
    # These imports are slow, and only a map needs them.
    from bipartite_rec import communities, plot

    levels = communities.hierarchy(B, levels=1, weight=arguments.weight, seed=arguments.seed)
    if not levels:
        say(arguments, "No communities beat chance, so the map has no colors.")
    pos = plot.layout(P, seed=arguments.seed)
    write_graph(P, arguments.output, communities=levels[0] if levels else None, pos=pos)


def _backbone_table(G: nx.Graph, side: Side) -> pd.DataFrame:
    """Return the edges in the same table as a projection's, with each p-value after the weight."""
    # Reindexing gives a backbone without edges its columns too.
    edges = nx.to_pandas_edgelist(G).reindex(columns=["source", "target", "weight", "p_value"])
    nodes = pd.Index(side.nodes)
    sources = nodes.get_indexer(edges["source"])
    targets = nodes.get_indexer(edges["target"])
    table = edge_frame(side, sources, targets, edges["weight"].to_numpy())
    table.insert(3, "p_value", edges["p_value"])
    return table
