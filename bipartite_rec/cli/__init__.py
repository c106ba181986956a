"""The command ``bipartite-rec``: arguments in, library calls out."""

import gc
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr

from bipartite_rec.cli.arguments import parser
from bipartite_rec.cli.messages import BrokenPipeSafeStream, discard, with_flags
from bipartite_rec.errors import UsageError
from bipartite_rec.files import inputs_protected
from bipartite_rec.settings import configure


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 2 for bad input, 130 after Ctrl-C."""
    return _run(_parsed(sys.argv[1:] if argv is None else argv))


def script() -> None:
    """`main` in a process of its own."""
    # What the parser's imports load lives to the end, so the collector need not walk it, now or at exit.
    gc.disable()
    arguments = _parsed(sys.argv[1:])
    gc.freeze()
    gc.set_threshold(100_000)  # Compiling and drawing make many objects, and little garbage.
    gc.enable()
    status = _run(arguments)
    gc.freeze()
    sys.exit(status)


def _parsed(words: Sequence[str]) -> Namespace:
    return parser(only=words[0] if words else "").parse_args(words)


def _run(arguments: Namespace) -> int:
    with redirect_stderr(BrokenPipeSafeStream(sys.stderr)), inputs_protected():  # type: ignore[type-var]
        return _status_of(arguments)


def _status_of(arguments: Namespace) -> int:
    try:
        configure(threads=arguments.threads, progress=not arguments.quiet)
        arguments.run(arguments)
        if sys.stdout is not None:
            sys.stdout.flush()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        discard(sys.stdout)  # Its reader, such as `head`, has enough.
    except MemoryError:
        print("bipartite-rec: Out of memory. Ask for less, or allow the process more.", file=sys.stderr)
        return 2
    except (ValueError, OSError) as error:
        if isinstance(error, UsageError):
            error.args = with_flags(error.args, arguments)
        print("bipartite-rec:", *str(error).splitlines(), file=sys.stderr)
        return 2
    return 0
