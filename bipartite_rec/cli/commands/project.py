"""The command ``project``, which writes a projection or its backbone, as a table of edges or as a graph."""

from argparse import ArgumentParser, Namespace

import networkx as nx
import pandas as pd

from bipartite_rec import projection
from bipartite_rec.cli.inputs import add_input_options, read_data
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

# These options go to `projection_matrix`, and a backbone takes none of them.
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
    add_input_options(parser)
    add_output_options(parser, graphs=True)
    add_running_options(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    as_graph = output_is_graph(arguments)
    check_output(arguments)
    table_format = None if as_graph else checked_table_format(arguments)
    options = given_options(arguments, _PROJECTION_OPTIONS)
    if arguments.backbone and (options or arguments.scheduler):
        flag = min(options, default="scheduler").replace("_", "-")
        raise ValueError(f"--{flag} does not go with --backbone. Leave one of them out.")

    B = read_data(arguments)
    if arguments.backbone:
        G = _backbone(arguments, B)
        result = G if as_graph else _backbone_table(G, side_named(B, arguments.onto))
    else:
        with dask_client(arguments.scheduler) as client:
            P = projection.projection_matrix(B, arguments.onto, executor=client, **options)
        result = P.to_graph() if as_graph else P.to_frame()

    if as_graph:
        write_graph(result, arguments.output)
    else:
        write_table(result, arguments.output, table_format)


def _backbone(arguments: Namespace, B: Biadjacency) -> nx.Graph:
    correction = None if arguments.correction == "none" else arguments.correction
    return backbone(
        B,
        arguments.onto,
        arguments.backbone,
        alpha=arguments.alpha,
        correction=correction,
        seed=arguments.seed,
    )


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
