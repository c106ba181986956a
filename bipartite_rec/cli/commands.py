"""A function for each command."""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import pandas as pd

from bipartite_rec import evaluation, projection
from bipartite_rec.cli.inputs import cluster, models, notes_shown, read, say
from bipartite_rec.communities import bsscd, leiden, louvain
from bipartite_rec.errors import DataError, require_count
from bipartite_rec.files import output_path
from bipartite_rec.graph import Side
from bipartite_rec.graph.basket import read_basket
from bipartite_rec.graph.writers import GRAPH_FORMATS, table_format, write_graph, write_table
from bipartite_rec.projection.result import edge_frame

_METHODS: dict[str, Any] = {
    "refined": partial(bsscd, refine=True),
    "bsscd": bsscd,
    "leiden": leiden,
    "louvain": louvain,
}


def report(arguments: Namespace) -> None:
    from bipartite_rec.report import write_report

    _check_output(arguments)
    name = Path(arguments.data).resolve().name
    write_report(read(arguments, arguments.data), arguments.output, name=name, seed=arguments.seed)
    say(arguments, f"Wrote {arguments.output}. Open it in a browser.")


def recommend(arguments: Namespace) -> None:
    format, n = _table_format(arguments), require_count("-n", arguments.n)
    if arguments.liked and arguments.user:
        raise ValueError("--liked is for a newcomer and --user for someone in the data. Give one of them.")
    (model,) = models([arguments.model], arguments.communities)
    B = read(arguments, arguments.data)
    if arguments.liked:
        with notes_shown(arguments):
            basket = read_basket(arguments.liked, B)
        if basket.missing:
            print(f"Not found ({len(basket.missing)}): {'; '.join(basket.missing)}", file=sys.stderr)
        if not basket.liked:
            raise DataError(
                f"{arguments.liked} lists nothing liked that is among the items of {arguments.data}."
            )
        say(arguments, f"Recommending from {len(basket.liked)} liked items.")
        table = model.fit(B).recommend_for(basket.liked, n, disliked=basket.exclude).drop(columns="user")
    else:
        with cluster(arguments.scheduler) as client:
            table = model.fit(B).recommend_all(n, arguments.user, executor=client)
    write_table(table, arguments.output, format)


def project(arguments: Namespace) -> None:
    as_graph = Path(arguments.output or "").suffix[1:].lower() in GRAPH_FORMATS
    _check_output(arguments)
    format = None if as_graph else _table_format(arguments)
    names = ("weighting", "top_k", "min_weight", "self_loops", "weight")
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
        result = G if as_graph else _backbone_table(G, B.side_named(arguments.onto))
    else:
        with cluster(arguments.scheduler) as client:
            P = projection.projection_matrix(B, arguments.onto, executor=client, **options)
        result = P.to_graph() if as_graph else P.to_frame()
    if as_graph:
        write_graph(result, arguments.output)
    else:
        write_table(result, arguments.output, format)


def communities(arguments: Namespace) -> None:
    format = _table_format(arguments)
    found = _METHODS[arguments.method](read(arguments, arguments.data), seed=arguments.seed)
    say(arguments, f"{repr(found)[1:-1]}.")
    if arguments.summary:
        write_table(found.summary().reset_index(), arguments.output, format)
    elif arguments.output and format == "csv":
        found.save(arguments.output)
    else:
        write_table(found.to_frame(), arguments.output, format)


def evaluate(arguments: Namespace) -> None:
    format = _table_format(arguments)
    compared = models(arguments.model or ["grm", "cf", "nbi"], arguments.communities)
    B = read(arguments, arguments.data)
    if arguments.test:
        train, probe = B, read(arguments, arguments.test)
    else:
        train, probe = evaluation.split(B, arguments.probe, by=arguments.by, seed=arguments.seed)
    with cluster(arguments.scheduler) as client:
        result = evaluation.evaluate(
            compared, train, probe, at=arguments.at, hide_disliked=arguments.hide_disliked, executor=client
        )
    write_table(result.table.reset_index(), arguments.output, format)


def _table_format(arguments: Namespace) -> str:
    _check_output(arguments)
    return table_format(arguments.output, arguments.format)


def _check_output(arguments: Namespace) -> None:
    """Fail before the work, and never write over an input."""
    if arguments.output is None:
        return
    target = output_path(arguments.output)
    given = (getattr(arguments, name, None) for name in ("data", "titles", "liked", "test", "communities"))
    # A MovieLens folder stands for the two files that are read from it.
    inputs = [
        Path(path, part).expanduser() for path in given if path for part in ("", "ratings.csv", "movies.csv")
    ]
    if target.exists() and any(path.exists() and path.samefile(target) for path in inputs):
        raise ValueError(f"-o {arguments.output} would overwrite an input. Give another name.")


def _backbone_table(G: nx.Graph, side: Side) -> pd.DataFrame:
    edges = nx.to_pandas_edgelist(G).reindex(columns=["source", "target", "weight", "p_value"])
    sources, targets = (pd.Index(side.nodes).get_indexer(edges[end]) for end in ("source", "target"))
    table = edge_frame(side, sources, targets, edges["weight"].to_numpy())
    table.insert(3, "p_value", edges["p_value"])
    return table
