"""The command ``bipartite-rec``: arguments in, library calls out."""

import gc
import logging
import os
import sys
from collections.abc import Sequence

from bipartite_rec.cli.arguments import parser
from bipartite_rec.cli.messages import with_flags
from bipartite_rec.errors import UsageError
from bipartite_rec.settings import configure


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 2 for bad input, 130 after Ctrl-C."""
    words = sys.argv[1:] if argv is None else argv
    arguments = parser(only=words[0] if words else "").parse_args(words)
    logging.getLogger("bipartite_rec").setLevel(logging.INFO)
    try:
        configure(threads=arguments.threads, progress=not arguments.quiet)
        arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader, such as `head`, has enough. Python would complain again on flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError) as error:
        if isinstance(error, UsageError):
            error.args = with_flags(error.args, arguments)
        print("bipartite-rec:", *str(error).splitlines(), file=sys.stderr)
        return 2
    return 0


def script() -> None:
    """`main` in a process of its own."""
    # What the libraries load lives to the end, so the collector need not walk it, now or at exit.
    gc.freeze()
    status = main()
    gc.freeze()
    sys.exit(status)
