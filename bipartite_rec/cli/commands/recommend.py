"""The command ``recommend``, which fits or loads a model, and writes its lists or explains one score."""

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

import pandas as pd
from scipy import sparse

from bipartite_rec.cli.inputs import add_input_options, chosen_part, read_all_data
from bipartite_rec.cli.item_files import read_items, read_users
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
from bipartite_rec.graph import Biadjacency, subset
from bipartite_rec.graph.item_choices import ItemChoice, read_item_choice
from bipartite_rec.io.personal_lists import Basket, read_basket
from bipartite_rec.io.writers import write_table
from bipartite_rec.recommenders import Recommender, load_model


def add_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("whose lists (default: every user's)")
    add = group.add_mutually_exclusive_group().add_argument
    add("--user", action="append", metavar="ID", help="this user's only; may be repeated")
    add("--liked", metavar="FILE", help="a newcomer's: a Letterboxd export, or a title a line")
    add("--audience", metavar="ITEM", help="the users who are likeliest to want this item")
    add("--similar", metavar="ITEM", help="the items like this one")
    add("--similar-all", action="store_true", help="the items like each item")

    add_condition_option(group.add_argument, "--newcomer", "a newcomer's attribute, as in age=17")

    add = parser.add_argument_group("each list").add_argument
    add("-n", type=int, default=10, help="items a list (default: %(default)s)")
    add("--among", metavar="FILE", help="list only these items: an id or a title a line, or a table of them")
    add(
        "--exclude", metavar="FILE", help="leave out these items, or each user's in a table with both columns"
    )
    add("--seen", action="store_true", help="allow the items that a user already has")
    add_condition_option(add, "--where", "list only items with this attribute, as in genres=Horror")
    add("--missing", choices=("raise", "skip"), default="raise", help="for an unknown name (default: raise)")
    add("--reasons", type=int, default=0, metavar="K", help="add the K own items that add most to each score")
    add("--variety", type=float, default=0.0, metavar="V", help="0 to 1: trade score for unlike items")
    add("--explain", metavar="ITEM", help="in place of a list, split this item's score for --user or --liked")

    add = parser.add_argument_group("the model").add_argument
    add("--model", help=f"{MODEL_HELP} (default: nbi)")
    add("--communities", metavar="FILE", help="for racd: a file that the command 'communities' wrote")
    add("--load", metavar="FILE", help="use this saved model, updated with the links of DATA if given")
    add(
        "--forget",
        action="append",
        default=[],
        metavar="NODE",
        help="remove this user or item; may be repeated",
    )
    add("--save", metavar="FILE", help="also save the model, for --load")
    add_input_options(parser, optional=True)
    add_output_options(parser)
    add_running_options(parser, seed=False, scheduler=True)


def run(arguments: Namespace) -> None:
    table_format = checked_table_format(arguments)
    _check_arguments(arguments)
    model, whole = _fit_or_load(arguments)
    if arguments.forget:
        model = model.update(forget=arguments.forget)
    basket = Basket([], [], []) if arguments.newcomer else None
    if arguments.liked:
        basket = _read_liked(arguments, model.graph)
    if arguments.audience is not None:
        table = _audience(arguments, model, whole)
    elif arguments.explain is None:
        table = _lists(arguments, model, basket, whole)
    elif basket is None:
        table = model.explain(arguments.user[0], arguments.explain)
    else:
        table = model.explain_for(basket, arguments.explain, attributes=arguments.newcomer or None)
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
        if not (has_one_user or arguments.liked or arguments.newcomer):
            raise UsageError("--explain needs one --user, or --liked or --newcomer.")
        if arguments.among or arguments.where or arguments.reasons or arguments.variety:
            raise UsageError("--explain makes no list. Leave out --among, --where, --reasons and --variety.")
    is_of_items = arguments.similar is not None or arguments.similar_all
    if is_of_items or arguments.explain is not None:
        _refuse(arguments, ("exclude", "seen"), "--similar, --similar-all or --explain")
    if arguments.audience is not None:
        _refuse(arguments, ("seen", "reasons", "variety", "explain", "newcomer"), "--audience")
    if is_of_items or arguments.user:
        _refuse(arguments, ("newcomer",), "--user, --similar or --similar-all")
    if arguments.save and clashes_with_output(arguments, arguments.save):
        raise UsageError("--save and -o name the same file. Give each its own.")


def _refuse(arguments: Namespace, options: tuple[str, ...], others: str) -> None:
    for option in options:
        if getattr(arguments, option):
            raise UsageError(f"--{option} does not go with {others}. Leave one out.")


def _fit_or_load(arguments: Namespace) -> tuple[Recommender, Biadjacency | None]:
    """Return a model fitted on DATA, or the saved model, which is updated with DATA if that is given.

    If the model got only a part of DATA, the second value is all of it up to any ``--until``.
    """
    if arguments.load:
        model = load_model(arguments.load)
    else:
        model = parse_models([arguments.model or "nbi"], arguments.communities)[0]
    if not arguments.data:
        return model, None
    try:
        whole = read_all_data(arguments)
    except NoRowsError:
        if not arguments.load:
            raise
        return model, None
    part = chosen_part(arguments, whole)
    model = model.update(part, arguments.repeats) if arguments.load else model.fit(part)
    if part is whole:
        return model, None
    # What came after --until was not known then, and a backtest must be able to recommend it.
    return model, whole if arguments.until is None else subset(whole, until=arguments.until)


def _lists(
    arguments: Namespace, model: Recommender, basket: Basket | None, whole: Biadjacency | None
) -> pd.DataFrame:
    B = model.graph
    options: dict[str, Any] = {
        "n": arguments.n,
        "missing": arguments.missing,
        "reasons": arguments.reasons,
        "variety": arguments.variety,
        "where": arguments.where,
        "among": read_items(arguments, arguments.among, B),
    }
    if arguments.similar is not None:
        return model.similar(arguments.similar, **options).drop(columns="user")
    exclude: Any = read_items(arguments, arguments.exclude, B)
    if basket is not None:
        attributes = arguments.newcomer or None
        options |= {"exclude": exclude, "seen": arguments.seen, "attributes": attributes}
        return model.recommend_for(basket, **options).drop(columns="user")
    with dask_client(arguments.scheduler) as client:
        if arguments.similar_all:
            return model.similar_all(**options, executor=client)
        if whole is not None:
            # A user still knows the items that --since or another option hid from the model.
            known = _known_pairs(whole, B, with_links=not arguments.seen)
            exclude = _with_pairs(exclude, known, B, arguments.missing)
        options |= {"exclude": exclude, "seen": arguments.seen}
        return model.recommend_all(users=arguments.user, **options, executor=client)


def _with_pairs(exclude: Any, pairs: pd.DataFrame, B: Biadjacency, missing: str) -> ItemChoice:
    """Return a choice for ``exclude`` that also leaves out each user's items in `pairs`."""
    choice = read_item_choice(exclude, B, missing)
    if choice.by_user is not None:
        pairs = pd.concat([exclude, pairs])
    return choice._replace(by_user=read_item_choice(pairs, B, "skip").by_user) if len(pairs) else choice


def _known_pairs(whole: Biadjacency, B: Biadjacency, with_links: bool = True) -> pd.DataFrame:
    """Return the dislikes of `whole`, and perhaps its links, as far as `B` has their items."""
    known = whole.matrix if with_links else sparse.csr_array(whole.matrix.shape)
    if whole.disliked is not None:
        known = known + whole.disliked
    rows, columns = known.nonzero()
    items = B.item_side.match_ids(whole.items)[columns]
    is_in_model = items >= 0
    return pd.DataFrame({"user": whole.users[rows[is_in_model]], "item": B.items[items[is_in_model]]})


def _audience(arguments: Namespace, model: Recommender, whole: Biadjacency | None) -> pd.DataFrame:
    """Return an item's audience. Here --among, --where and --exclude are about users."""
    B = model.graph
    among = None if arguments.among is None else read_users(arguments.among, B)
    exclude = [] if arguments.exclude is None else read_users(arguments.exclude, B)
    if whole is not None:
        known = _known_pairs(whole, B)
        knowing_users = known["user"][known["item"] == B.items[B.item_side.locate(arguments.audience)]]
        exclude += B.users[B.user_side.locate_all(knowing_users.tolist(), "skip")].tolist()
    return model.audience(
        arguments.audience,
        arguments.n,
        among=among,
        where=arguments.where,
        exclude=exclude,
        missing=arguments.missing,
    )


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
