"""The command ``recommend``, which fits or loads a model, and writes its lists or explains one score."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Hashable
from typing import Any

import pandas as pd

from bipartite_rec.cli.inputs import add_input_options, read_data
from bipartite_rec.cli.messages import log_shown_on_success, say
from bipartite_rec.cli.models import MODEL_HELP, parse_models
from bipartite_rec.cli.options import (
    add_condition_option,
    add_output_options,
    add_running_options,
    checked_table_format,
    clashes_with_output,
    dask_client,
)
from bipartite_rec.errors import DataError, NoRowsError, UsageError, require_count, require_number
from bipartite_rec.graph import Biadjacency
from bipartite_rec.io.personal_lists import Basket, read_basket
from bipartite_rec.io.writers import write_table
from bipartite_rec.recommenders import Recommender, load_model

_MAX_ENTRIES_QUOTED = 3


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("whose lists (default: every user's)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--user", action="append", metavar="ID", help="this user's only; may be repeated")
    add("--liked", metavar="FILE", help="a newcomer's: a Letterboxd export, or a title a line")
    add("--similar", metavar="ITEM", help="the items like this one")
    add("--similar-all", action="store_true", help="the items like each item")

    add = parser.add_argument_group("each list").add_argument
    add("-n", type=int, default=10, help="items a list (default: %(default)s)")
    add("--among", metavar="FILE", help="list only these items: an id or a title a line, or a table of them")
    add_condition_option(add, "--where", "list only items with this attribute, as in genres=Horror")
    add("--missing", choices=("raise", "skip"), default="raise", help="for an unknown name (default: raise)")
    add("--reasons", type=int, default=0, metavar="K", help="add the K own items that add most to each score")
    add("--variety", type=float, default=0.0, metavar="V", help="0 to 1: trade score for unlike items")
    add("--explain", metavar="ITEM", help="in place of a list, split this item's score for --user or --liked")

    add = parser.add_argument_group("the model").add_argument
    add("--model", help=f"{MODEL_HELP} (default: nbi)")
    add("--communities", metavar="FILE", help="for racd: a file that the command 'communities' wrote")
    add("--load", metavar="FILE", help="use this saved model, updated with the links of DATA if given")
    add("--save", metavar="FILE", help="also save the model, for --load")
    add_input_options(parser, optional=True)
    add_output_options(parser)
    add_running_options(parser, seed=False, scheduler=True)


def run(arguments: Namespace) -> None:
    table_format = checked_table_format(arguments)
    _check_arguments(arguments)
    model = _fit_or_load(arguments)
    basket = _read_liked(arguments, model.graph) if arguments.liked else None
    if arguments.explain is None:
        table = _lists(arguments, model, basket)
    elif basket is None:
        table = model.explain(arguments.user[0], arguments.explain)
    else:
        table = model.explain_for(basket, arguments.explain)
    if arguments.save:
        model.save(arguments.save)
    write_table(table, arguments.output, table_format)


def _check_arguments(arguments: Namespace) -> None:
    """Refuse what cannot work, before the data is read."""
    require_count("-n", arguments.n)
    require_count("reasons", arguments.reasons, 0)
    require_number("variety", arguments.variety, 0, 1)
    if not (arguments.data or arguments.load):
        raise UsageError("Give DATA to fit a model on, or a saved model with --load.")
    if arguments.load and (arguments.model or arguments.communities):
        raise UsageError("--load brings its own model. Leave out --model and --communities.")
    if arguments.explain is not None:
        has_one_user = len(arguments.user or ()) == 1
        if not (has_one_user or arguments.liked):
            raise UsageError("--explain needs one --user, or --liked.")
        if arguments.among or arguments.where or arguments.reasons or arguments.variety:
            raise UsageError("--explain makes no list. Leave out --among, --where, --reasons and --variety.")
    if arguments.save and clashes_with_output(arguments, arguments.save):
        raise UsageError("--save and -o name the same file. Give each its own.")


def _fit_or_load(arguments: Namespace) -> Recommender:
    """Return a model fitted on DATA, or the saved model, which is updated with DATA if that is given."""
    if not arguments.load:
        model = parse_models([arguments.model or "nbi"], arguments.communities)[0]
        return model.fit(read_data(arguments))
    model = load_model(arguments.load)
    if not arguments.data:
        return model
    try:
        newer = read_data(arguments)
    except NoRowsError:
        return model
    return model.update(newer, arguments.repeats)


def _lists(arguments: Namespace, model: Recommender, basket: Basket | None) -> pd.DataFrame:
    options: dict[str, Any] = {
        "n": arguments.n,
        "missing": arguments.missing,
        "reasons": arguments.reasons,
        "variety": arguments.variety,
        "where": arguments.where,
        "among": _read_among(arguments, model.graph) if arguments.among else None,
    }
    if basket is not None:
        return model.recommend_for(basket, **options).drop(columns="user")
    if arguments.similar is not None:
        return model.similar(arguments.similar, **options).drop(columns="user")
    with dask_client(arguments.scheduler) as client:
        if arguments.similar_all:
            return model.similar_all(**options, executor=client)
        return model.recommend_all(users=arguments.user, **options, executor=client)


def _read_liked(arguments: Namespace, B: Biadjacency) -> Basket:
    """Read the newcomer's items, and name those that `B` lacks, even with ``--quiet``."""
    with log_shown_on_success(arguments):
        basket = read_basket(arguments.liked, B)
    if basket.missing:
        print(f"Not found ({len(basket.missing)}): {'; '.join(basket.missing)}", file=sys.stderr)
    if not basket.liked:
        data = arguments.data or arguments.load
        raise DataError(f"{arguments.liked} lists nothing liked that is among the items of {data}.")
    say(arguments, f"Recommending from {len(basket.liked)} liked items.")
    return basket


def _read_among(arguments: Namespace, B: Biadjacency) -> list[Hashable]:
    """Read the items that the lists are limited to. Each counts, however low a rating the file gives it."""
    candidates = read_basket(arguments.among, B, min_rating=-sys.float_info.max)
    unknown = candidates.missing
    if unknown:
        quoted = "; ".join(unknown[:_MAX_ENTRIES_QUOTED])
        if len(unknown) > _MAX_ENTRIES_QUOTED:
            quoted += "; ..."
        problem = f"{arguments.among} has {len(unknown):,} entries that name no item, or several: {quoted}"
        if arguments.missing == "raise":
            raise DataError(problem, ". To pass over them, add --missing skip.")
        say(arguments, f"{problem}. They are passed over.")
    return candidates.liked
