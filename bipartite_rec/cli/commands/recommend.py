"""The command ``recommend``."""

import sys
from argparse import ArgumentParser, Namespace

from bipartite_rec.cli.inputs import add_reading, read
from bipartite_rec.cli.messages import notes_shown, say
from bipartite_rec.cli.models import MODEL_HELP, models
from bipartite_rec.cli.outputs import add_output, output_format
from bipartite_rec.cli.running import add_running, cluster
from bipartite_rec.errors import DataError, require_count
from bipartite_rec.io.personal_lists import read_basket
from bipartite_rec.io.writers import write_table


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--user", action="append", metavar="ID", help="recommend for this user only; may be repeated")
    add("--liked", metavar="FILE", help="recommend for a newcomer: a Letterboxd export, or a title a line")
    add("-n", type=int, default=10, help="items a list (default: %(default)s)")
    add("--model", default="nbi", help=f"{MODEL_HELP} (default: %(default)s)")
    add("--communities", metavar="FILE", help="for racd: a file that the command 'communities' wrote")
    add_reading(parser)
    add_output(parser)
    add_running(parser, seed=False, scheduler=True)


def run(arguments: Namespace) -> None:
    format, n = output_format(arguments), require_count("-n", arguments.n)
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
