"""The command ``project``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

import networkx as nx
import pandas as pd

from bipartite_rec import projection
from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.outputs import add_output, check_output, output_format
from bipartite_rec.cli.running import add_running, cluster
from bipartite_rec.graph import Side
from bipartite_rec.graph.biadjacency import side_named
from bipartite_rec.io.writers import GRAPH_FORMATS, write_graph, write_table
from bipartite_rec.projection.result import edge_frame
from bipartite_rec.projection.weightings import WEIGHTINGS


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
    add_reading(parser)
    add_output(parser, graphs=True)
    add_running(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    as_graph = Path(arguments.output or "").suffix[1:].lower() in GRAPH_FORMATS
    check_output(arguments)
    format = None if as_graph else output_format(arguments)
    names = ("weighting", "top_k", "min_weight", "min_shared", "self_loops", "weight")
    options = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    if arguments.backbone and (options or arguments.scheduler):
        flag = min(options, default="scheduler").replace("_", "-")
        raise ValueError(f"--{flag} does not go with --backbone. Leave one of them out.")
    B = read(arguments, arguments.data)
    if arguments.backbone:
        correction = None if arguments.correction == "none" else arguments.correction
        G = projection.backbone(
            B,
            arguments.onto,
            arguments.backbone,
            alpha=arguments.alpha,
            correction=correction,
            seed=arguments.seed,
        )
        result = G if as_graph else _backbone_table(G, side_named(B, arguments.onto))
    else:
        with cluster(arguments.scheduler) as client:
            P = projection.projection_matrix(B, arguments.onto, executor=client, **options)
        result = P.to_graph() if as_graph else P.to_frame()
    if as_graph:
        write_graph(result, arguments.output)
    else:
        write_table(result, arguments.output, format)


def _backbone_table(G: nx.Graph, side: Side) -> pd.DataFrame:
    edges = nx.to_pandas_edgelist(G).reindex(columns=["source", "target", "weight", "p_value"])
    sources, targets = (pd.Index(side.nodes).get_indexer(edges[end]) for end in ("source", "target"))
    table = edge_frame(side, sources, targets, edges["weight"].to_numpy())
    table.insert(3, "p_value", edges["p_value"])
    return table
