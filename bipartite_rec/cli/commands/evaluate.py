"""The command ``evaluate``, which compares built-in models, external ones and lists on one split."""

import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Hashable
from pathlib import Path
from typing import Any

from bipartite_rec.cli.inputs import add_input_options, read_data, read_whole
from bipartite_rec.cli.item_files import read_items
from bipartite_rec.cli.messages import say
from bipartite_rec.cli.models import MODEL_HELP, parse_models
from bipartite_rec.cli.options import (
    add_output_options,
    add_running_options,
    checked_table_format,
    clashes_with_output,
    dask_client,
    given_options,
)
from bipartite_rec.errors import UsageError, require_choice
from bipartite_rec.evaluation import Evaluation, cross_validate, evaluate, split, tune
from bipartite_rec.evaluation.experiment import by_name
from bipartite_rec.evaluation.result import SEGMENTS
from bipartite_rec.evaluation.splits import SPLITS
from bipartite_rec.graph import Biadjacency, to_frame
from bipartite_rec.holdout.metrics import ACCURACY, AT_LENGTH, parse_metric
from bipartite_rec.io.frames import read_columns
from bipartite_rec.io.writers import table_format, write_table
from bipartite_rec.recommenders import Recommender

_DEFAULT_MODELS = ["grm", "cf", "nbi"]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("models").add_argument
    repeatable: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    add("--model", **repeatable, help=f"{MODEL_HELP} (default: {' '.join(_DEFAULT_MODELS)})")
    add(
        "--outside",
        **repeatable,
        metavar="MODULE:CLASS",
        help="a model of your own, with fit and score_users",
    )
    add(
        "--lists", **repeatable, metavar="FILE", help="ready-made lists, with the columns user, item and rank"
    )
    add("--communities", metavar="FILE", help="for racd: communities found on the training links")
    add("--tune", action="store_true", help="first tune each --model on its grid, within the training links")

    add = parser.add_argument_group("split").add_argument
    add("--by", choices=SPLITS, help="which links to hold out (default: random)")
    add(
        "--probe",
        type=float,
        default=0.1,
        metavar="SHARE",
        help="the share to hold out (default: %(default)s)",
    )
    add("--cutoff", metavar="DATE", help="hold out every link from this date on")
    add("--splits", type=int, metavar="N", help="give the means over N splits")
    add(
        "--horizon", metavar="PERIOD", help="with --splits: predict each of the last N periods of this length"
    )
    add("--test", metavar="FILE", help="take the probe from this file, and train on all of DATA")
    add("--save-train", metavar="FILE", help="write the training links, to make --lists from")

    group = parser.add_argument_group("measuring")
    add = group.add_argument
    add_view = group.add_mutually_exclusive_group().add_argument
    add("--at", type=int, nargs="+", default=[10, 20, 50, 100], metavar="L", help="the list lengths")
    add("--among", metavar="FILE", help="rank only these items, or each user's in a table with both columns")
    add("--hide-disliked", action="store_true", help="do not count disliked items as candidates")
    add("--metric", default="ndcg@20", help="for --compare and --tune (default: %(default)s)")
    add_view(
        "--compare", metavar="MODEL", help="give each other model's difference from it, with a 95%% interval"
    )
    add_view("--segment", choices=SEGMENTS, help="give the accuracy for each range of this")
    add_view("--folds", action="store_true", help="give a row for each split and model")
    add_input_options(parser)
    parser.set_defaults(missing="raise")
    add_output_options(parser)
    add_running_options(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    output_format = checked_table_format(arguments)
    _check_arguments(arguments)
    model_texts = arguments.model or _DEFAULT_MODELS
    built_in = parse_models(model_texts, arguments.communities)
    external = [_import_model(text) for text in arguments.outside]
    lists = {path: read_columns(path, ids=("user", "item"), numbers=("rank",)) for path in arguments.lists}
    if arguments.compare:
        # Tuning changes a model's name, so the baseline is remembered by its position.
        names = [*by_name(built_in + external), *lists]
        typed_names = [*model_texts, *arguments.outside, *lists]
        baseline_position = _baseline_position(arguments.compare, names, typed_names)

    if arguments.splits is None:
        result = _on_one_split(arguments, built_in, external, lists)
    else:
        result = _on_several_splits(arguments, by_name(built_in + external) | lists)

    if arguments.compare:
        baseline = result.table.index[baseline_position]
        table = result.compare(baseline, arguments.metric)
        say(arguments, f"Differences in {arguments.metric} from {baseline}, with 95% intervals.")
    elif arguments.folds:
        table = result.folds
    elif arguments.segment:
        table = result.by(arguments.segment)
    else:
        table = result.table
    write_table(table, arguments.output, output_format)


def _on_one_split(
    arguments: Namespace, built_in: list[Recommender], external: list[Any], lists: dict[Any, Any]
) -> Evaluation:
    train, probe = _train_and_probe(arguments)
    if arguments.save_train:
        write_table(to_frame(train), arguments.save_train)
    if arguments.tune:
        built_in = [_tuned(arguments, model, train) for model in built_in]
    models = by_name(built_in + external) | lists
    with dask_client(arguments.scheduler) as client:
        return evaluate(models, train, probe, executor=client, **_measuring_options(arguments, train))


def _on_several_splits(arguments: Namespace, models: dict[Hashable, Any]) -> Evaluation:
    B = read_data(arguments)
    by = arguments.by or ("cutoff" if arguments.horizon else "random")
    options = given_options(arguments, ("splits", "probe", "horizon", "seed"))
    with dask_client(arguments.scheduler) as client:
        return cross_validate(
            models, B, by=by, executor=client, **options, **_measuring_options(arguments, B)
        )


def _measuring_options(arguments: Namespace, B: Biadjacency) -> dict[str, Any]:
    among = read_items(arguments, arguments.among, B)
    return {"at": arguments.at, "among": among, "hide_disliked": arguments.hide_disliked}


def _check_arguments(arguments: Namespace) -> None:
    """Refuse what cannot work, before the data is read."""
    if arguments.save_train:
        table_format(arguments.save_train)
        if clashes_with_output(arguments, arguments.save_train):
            raise UsageError("--save-train and -o name the same file. Give two names.")
    # With --tune, --by still has a use: it says how to split the training links.
    asks_for_split = arguments.cutoff or (arguments.by and not arguments.tune)
    if arguments.test and asks_for_split:
        raise UsageError("--test is the probe, so nothing is split. Leave out --by and --cutoff, or --test.")
    is_for_one_split = arguments.test or arguments.cutoff or arguments.save_train or arguments.tune
    if arguments.splits is not None and is_for_one_split:
        raise UsageError(
            "--splits makes its own splits. Leave out --test, --cutoff, --save-train and --tune."
        )
    if arguments.horizon and arguments.splits is None:
        raise UsageError("--horizon goes with --splits.")
    parse_metric(arguments.metric, ACCURACY if arguments.compare else AT_LENGTH)


def _train_and_probe(arguments: Namespace) -> tuple[Biadjacency, Biadjacency]:
    B = read_data(arguments)
    if arguments.test:
        return B, read_whole(arguments, arguments.test)
    return split(B, arguments.probe, by=arguments.by, cutoff=arguments.cutoff, seed=arguments.seed)


def _tuned(arguments: Namespace, model: Recommender, train: Biadjacency) -> Recommender:
    """Tune `model` on its grid, if it has one, with the same kind of split as the evaluation."""
    if not model.grid:
        return model
    by = arguments.by
    if by is None and arguments.cutoff:
        by = "cutoff"
    return tune(model, train, metric=arguments.metric, by=by, seed=arguments.seed)


def _import_model(text: str) -> Any:
    """Return the model that "module:name" names, or that the class or function of that name makes.

    The module may be installed, or lie in the current folder.
    """
    sys.path.append(str(Path.cwd()))
    try:
        target = pkgutil.resolve_name(text)
        is_model = hasattr(target, "fit") and not isinstance(target, type)
        if callable(target) and not is_model:
            return target()
        return target
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"--outside {text}: {error}. For a class ALS in mine.py that needs no arguments, give mine:ALS."
        ) from None


def _baseline_position(baseline: str, names: list[Hashable], typed_names: list[str]) -> int:
    """Find the baseline among the models, by the text that was typed for it or by its name in the table."""
    if len(names) < 2:
        raise UsageError("--compare needs another model to compare with. Add one to --model.")
    if baseline in typed_names:
        return typed_names.index(baseline)
    require_choice("--compare", baseline, names)
    return names.index(baseline)
