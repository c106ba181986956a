"""The command ``recommend``."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Hashable
from typing import Any

import pandas as pd

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import notes_shown, say
from bipartite_rec.cli.models import MODEL_HELP, models
from bipartite_rec.cli.outputs import add_output, output_format
from bipartite_rec.cli.running import add_running, cluster
from bipartite_rec.errors import DataError, UsageError, require_count, require_number
from bipartite_rec.files import output_path
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.personal_lists import Basket, read_basket
from bipartite_rec.io.writers import write_table
from bipartite_rec.recommenders import Recommender, load_model


def _condition(text: str) -> tuple[str, list[str]]:
    name, _, values = text.partition("=")
    if not (name and values):
        raise ArgumentTypeError(f"expected NAME=VALUE, as in genres=Horror, not {text!r}")
    return name, values.split("|")


def add_arguments(parser: ArgumentParser) -> None:
    whose = parser.add_argument_group("whose lists (default: every user's)").add_mutually_exclusive_group()
    add = whose.add_argument
    add("--user", action="append", metavar="ID", help="this user's only; may be repeated")
    add("--liked", metavar="FILE", help="a newcomer's: a Letterboxd export, or a title a line")
    add("--similar", metavar="ITEM", help="the items like this one")
    add("--similar-all", action="store_true", help="the items like each item")
    add = parser.add_argument_group("each list").add_argument
    add("-n", type=int, default=10, help="items a list (default: %(default)s)")
    add("--among", metavar="FILE", help="list only these items: an id or a title a line, or a table of them")
    add(
        "--where",
        action="append",
        type=_condition,
        default=[],
        metavar="NAME=VALUE",
        help="list only items with this attribute, as in genres=Horror or 'year=1998|1999'; may be repeated",
    )
    add("--missing", choices=("raise", "skip"), default="raise", help="for an unknown name (default: raise)")
    add("--reasons", type=int, default=0, metavar="K", help="add the K own items that add most to each score")
    add("--variety", type=float, default=0.0, metavar="V", help="0 to 1: trade score for unlike items")
    add("--explain", metavar="ITEM", help="in place of a list, split this item's score for --user or --liked")
    add = parser.add_argument_group("the model").add_argument
    add("--model", help=f"{MODEL_HELP} (default: nbi)")
    add("--communities", metavar="FILE", help="for racd: a file that the command 'communities' wrote")
    add("--load", metavar="FILE", help="use this saved model, updated with the links of DATA if given")
    add("--save", metavar="FILE", help="also save the model, for --load")
    add_reading(parser, optional=True)
    add_output(parser)
    add_running(parser, seed=False, scheduler=True)


def run(arguments: Namespace) -> None:
    format = output_format(arguments)
    _check(arguments)
    model = _model(arguments)
    table = _table(arguments, model)
    if arguments.save:
        model.save(arguments.save)
    write_table(table, arguments.output, format)


def _check(arguments: Namespace) -> None:
    """Refuse what cannot work before the data is read."""
    require_count("-n", arguments.n)
    require_count("reasons", arguments.reasons, 0)
    require_number("variety", arguments.variety, 0, 1)
    if len(dict(arguments.where)) < len(arguments.where):
        raise UsageError("--where names one attribute twice. For either of two values, write 'NAME=A|B'.")
    if not (arguments.data or arguments.load):
        raise UsageError("Give DATA to fit a model on, or a saved model with --load.")
    if arguments.load and (arguments.model or arguments.communities):
        raise UsageError("--load brings its own model. Leave out --model and --communities.")
    if arguments.explain is not None:
        if not (arguments.liked or len(arguments.user or ()) == 1):
            raise UsageError("--explain needs one --user, or --liked.")
        if arguments.among or arguments.where or arguments.reasons or arguments.variety:
            raise UsageError("--explain makes no list. Leave out --among, --where, --reasons and --variety.")
    if arguments.save and output_path(arguments.save) == (arguments.output and output_path(arguments.output)):
        raise UsageError("--save and -o name the same file. Give each its own.")


def _model(arguments: Namespace) -> Recommender:
    if not arguments.load:
        (model,) = models([arguments.model or "nbi"], arguments.communities)
        return model.fit(read(arguments, arguments.data))
    model = load_model(arguments.load)
    if not arguments.data:
        return model
    return model.update(
        read(arguments, arguments.data), "sum" if arguments.repeats in ("sum", "count") else "last"
    )


def _table(arguments: Namespace, model: Recommender) -> pd.DataFrame:
    basket = _liked(arguments, model.graph) if arguments.liked else None
    if arguments.explain is not None:
        if basket is None:
            return model.explain(arguments.user[0], arguments.explain)
        return model.explain_for(basket, arguments.explain)
    options: dict[str, Any] = {
        name: getattr(arguments, name) for name in ("n", "missing", "reasons", "variety")
    }
    options |= {
        "where": dict(arguments.where),
        "among": _among(arguments, model.graph) if arguments.among else None,
    }
    if basket is not None:
        return model.recommend_for(basket, **options).drop(columns="user")
    if arguments.similar is not None:
        return model.similar(arguments.similar, **options).drop(columns="user")
    with cluster(arguments.scheduler) as client:
        if arguments.similar_all:
            return model.similar_all(**options, executor=client)
        return model.recommend_all(users=arguments.user, **options, executor=client)


def _liked(arguments: Namespace, B: Biadjacency) -> Basket:
    with notes_shown(arguments):
        basket = read_basket(arguments.liked, B)
    if basket.missing:
        print(f"Not found ({len(basket.missing)}): {'; '.join(basket.missing)}", file=sys.stderr)
    if not basket.liked:
        data = arguments.data or arguments.load
        raise DataError(f"{arguments.liked} lists nothing liked that is among the items of {data}.")
    say(arguments, f"Recommending from {len(basket.liked)} liked items.")
    return basket


def _among(arguments: Namespace, B: Biadjacency) -> list[Hashable]:
    listed = read_basket(arguments.among, B, min_rating=-sys.float_info.max)
    if listed.missing:
        fault = f"{arguments.among} has {len(listed.missing):,} entries that name no item, or several"
        fault += f": {'; '.join(listed.missing[:3])}{'; ...' * (len(listed.missing) > 3)}"
        if arguments.missing == "raise":
            raise DataError(fault, ". To pass over them, add --missing skip.")
        say(arguments, f"{fault}. They are passed over.")
    return listed.liked
