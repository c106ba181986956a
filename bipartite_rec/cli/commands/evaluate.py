"""The command ``evaluate``."""

from argparse import ArgumentParser, Namespace

from bipartite_rec import evaluation
from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.models import MODEL_HELP, models
from bipartite_rec.cli.outputs import add_output, output_format
from bipartite_rec.cli.running import add_running, cluster
from bipartite_rec.io.writers import write_table


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", action="extend", nargs="+", help=f"{MODEL_HELP} (default: grm cf nbi)")
    add("--communities", metavar="FILE", help="for racd: communities found on the training links")
    add(
        "--probe",
        type=float,
        default=0.1,
        metavar="SHARE",
        help="the share to hold out (default: %(default)s)",
    )
    add("--by", choices=("random", "time"), default="random", help="which links to hold out")
    add("--test", metavar="FILE", help="take the probe from this file, and train on all of DATA")
    add("--at", type=int, nargs="+", default=[10, 20, 50, 100], metavar="L", help="the list lengths")
    add("--hide-disliked", action="store_true", help="do not count disliked items as candidates")
    add_reading(parser)
    add_output(parser)
    add_running(parser, seed=True, scheduler=True)


def run(arguments: Namespace) -> None:
    format = output_format(arguments)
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
