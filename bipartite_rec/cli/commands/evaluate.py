"""The command ``evaluate``."""

import pkgutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import say
from bipartite_rec.cli.models import MODEL_HELP, models
from bipartite_rec.cli.outputs import add_output, output_format
from bipartite_rec.cli.running import add_running, cluster
from bipartite_rec.errors import UsageError, require_choice
from bipartite_rec.evaluation import evaluate, split, tune
from bipartite_rec.evaluation.experiment import by_name
from bipartite_rec.evaluation.result import SEGMENTS
from bipartite_rec.evaluation.splits import SPLITS
from bipartite_rec.files import output_path
from bipartite_rec.graph import Biadjacency
from bipartite_rec.holdout.metrics import ACCURACY, AT_LENGTH, parse_metric
from bipartite_rec.io.frames import read_columns
from bipartite_rec.io.writers import table_format, write_table


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("models").add_argument
    several: dict[str, Any] = {"action": "extend", "nargs": "+", "default": []}
    add("--model", **several, help=f"{MODEL_HELP} (default: grm cf nbi)")
    add("--outside", **several, metavar="MODULE:CLASS", help="a model of your own, with fit and score_users")
    add("--lists", **several, metavar="FILE", help="ready-made lists, with the columns user, item and rank")
    add("--communities", metavar="FILE", help="for racd: communities found on the training links")
    add("--tune", action="store_true", help="first tune each --model on its grid, within the training links")

    add = parser.add_argument_group("split").add_argument
    add("--by", choices=SPLITS, help="which links to hold out (default: random)")
    add(
        "--probe", type=float, default=0.1, metavar="SHARE", help="for random and time (default: %(default)s)"
    )
    add("--cutoff", metavar="DATE", help="hold out every link from this date on")
    add("--test", metavar="FILE", help="take the probe from this file, and train on all of DATA")
    add("--save-train", metavar="FILE", help="write the training links, to make --lists from")

    group = parser.add_argument_group("measuring")
    add, add_view = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--at", type=int, nargs="+", default=[10, 20, 50, 100], metavar="L", help="the list lengths")
    add("--hide-disliked", action="store_true", help="do not count disliked items as candidates")
    add("--metric", default="ndcg@20", help="for --compare and --tune (default: %(default)s)")
    add_view(
        "--compare", metavar="MODEL", help="give each other model's difference from it, with a 95%% interval"
    )
    add_view("--segment", choices=SEGMENTS, help="give the accuracy for each range of this")
    add_reading(parser)
    add_output(parser)
    add_running(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    format = output_format(arguments)
    if arguments.save_train:
        table_format(arguments.save_train)
        if output_path(arguments.save_train) == (arguments.output and output_path(arguments.output)):
            raise UsageError("--save-train and -o name the same file. Give two names.")
    if arguments.test and (arguments.cutoff or (arguments.by and not arguments.tune)):
        raise UsageError("--test is the probe, so nothing is split. Leave out --by and --cutoff, or --test.")
    parse_metric(arguments.metric, ACCURACY if arguments.compare else AT_LENGTH)
    typed = arguments.model or ["grm", "cf", "nbi"]
    ours = models(typed, arguments.communities)
    outside = [_imported(text) for text in arguments.outside]
    lists = {path: read_columns(path, ids=("user", "item"), numbers=("rank",)) for path in arguments.lists}
    if arguments.compare:
        names = [*by_name(ours + outside), *lists]
        baseline = _position(arguments.compare, names, [*typed, *arguments.outside, *lists])

    train, probe = _parts(arguments)
    if arguments.tune:
        by = arguments.by or ("cutoff" if arguments.cutoff else None)
        ours = [
            tune(model, train, metric=arguments.metric, by=by, seed=arguments.seed) if model.grid else model
            for model in ours
        ]
    named = by_name(ours + outside) | lists
    with cluster(arguments.scheduler) as client:
        result = evaluate(
            named, train, probe, at=arguments.at, hide_disliked=arguments.hide_disliked, executor=client
        )
    if arguments.compare:
        table = result.compare(list(named)[baseline], arguments.metric)
        say(arguments, f"Differences in {arguments.metric} from {list(named)[baseline]}, with 95% intervals.")
    else:
        table = result.by(arguments.segment) if arguments.segment else result.table
    write_table(table.reset_index(), arguments.output, format)


def _parts(arguments: Namespace) -> tuple[Biadjacency, Biadjacency]:
    B = read(arguments, arguments.data)
    if arguments.test:
        train, probe = B, read(arguments, arguments.test)
    else:
        train, probe = split(
            B, arguments.probe, by=arguments.by, cutoff=arguments.cutoff, seed=arguments.seed
        )
    if arguments.save_train:
        rows, columns = train.matrix.tocoo().coords
        links = {"user": train.users[rows], "item": train.items[columns]} | train.link_values
        write_table(pd.DataFrame(links), arguments.save_train)
    return train, probe


def _imported(text: str) -> Any:
    """The model that a class or function makes, from a module that is installed or in the current folder."""
    sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(text)
        return (
            found() if callable(found) and (isinstance(found, type) or not hasattr(found, "fit")) else found
        )
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise UsageError(
            f"--outside {text}: {error}. For a class ALS in mine.py that needs no arguments, give mine:ALS."
        ) from None


def _position(baseline: str, names: list[Hashable], typed: list[str]) -> int:
    """A model goes by its name in the table, or as it was typed."""
    if len(names) < 2:
        raise UsageError("--compare needs another model to compare with. Add one to --model.")
    if baseline in typed:
        return typed.index(baseline)
    require_choice("--compare", baseline, names)
    return names.index(baseline)
