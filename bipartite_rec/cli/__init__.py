"""The command ``bipartite-rec``, which turns arguments into library calls and errors into one line of text.

`arguments.py` builds the parser from the modules in `commands/`. What several commands share is in
`inputs.py` (reading the data), `options.py` (output and running) and `models.py` (naming a model).
`messages.py` writes to standard error, and `second_process.py` starts the worker of the command ``report``.
"""

import gc
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stderr

from bipartite_rec.cli.arguments import parser
from bipartite_rec.cli.messages import BrokenPipeSafeStream, discard_output, with_flags
from bipartite_rec.errors import UsageError
from bipartite_rec.files import inputs_protected
from bipartite_rec.settings import configure

_STATUS_BAD_INPUT = 2
_STATUS_INTERRUPTED = 130
# Compiling and drawing make many objects and little garbage, so the collector can run rarely.
_GC_THRESHOLD = 100_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status: 2 for bad input, 130 after Ctrl-C."""
    if argv is None:
        argv = sys.argv[1:]
    return _run(_parse(argv))


def script() -> None:
    """Do as `main` does and exit. The process is ours alone, so the garbage collector is tuned for speed."""
    # What the parser's imports load lives to the end, so the collector need not walk it, now or at exit.
    gc.disable()
    arguments = _parse(sys.argv[1:])
    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()
    status = _run(arguments)
    gc.freeze()
    sys.exit(status)


def _parse(argv: Sequence[str]) -> Namespace:
    command = argv[0] if argv else ""
    try:
        # This imports the command's modules, which refuse an environment that they cannot run in.
        command_parser = parser(only=command)
    except UsageError as error:
        print("bipartite-rec:", error, file=sys.stderr)
        sys.exit(_STATUS_BAD_INPUT)
    return command_parser.parse_args(argv)


def _run(arguments: Namespace) -> int:
    with redirect_stderr(BrokenPipeSafeStream(sys.stderr)), inputs_protected():  # type: ignore[type-var]
        return _run_and_report_errors(arguments)


def _run_and_report_errors(arguments: Namespace) -> int:
    try:
        configure(threads=arguments.threads, progress=not arguments.quiet)
        arguments.run(arguments)
        if sys.stdout is not None:
            sys.stdout.flush()
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return _STATUS_INTERRUPTED
    except BrokenPipeError:
        # The reader of the output, such as `head`, has read all that it wants. That is no error.
        discard_output(sys.stdout)
    except MemoryError:
        print("bipartite-rec: Out of memory. Ask for less, or allow the process more.", file=sys.stderr)
        return _STATUS_BAD_INPUT
    except (ValueError, OSError) as error:
        if isinstance(error, UsageError):
            error.args = with_flags(error.args, arguments)
        print("bipartite-rec:", *str(error).splitlines(), file=sys.stderr)
        return _STATUS_BAD_INPUT
    return 0
