"""The options that several commands share: where the result goes, and where and how the work runs."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from bipartite_rec.files import output_path
from bipartite_rec.io.writers import GRAPH_FORMATS, table_format

_SCHEDULER_TIMEOUT_SECONDS = 10


def given_options(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Return those of the named options that were given, so that the library's defaults hold for the rest."""
    values = {name: getattr(arguments, name) for name in names}
    return {name: value for name, value in values.items() if value is not None}


class _AddCondition(Action):
    """Collects options such as "year=1998|1999" in a dict from each attribute to its allowed values."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, text: Any, flag: str | None = None
    ) -> None:
        name, _, values = text.partition("=")
        if not (name and values):
            raise ArgumentError(self, f"expected NAME=VALUE, as in genres=Horror, not {text!r}")
        conditions = getattr(namespace, self.dest)
        if name in conditions:
            raise ArgumentError(self, "names one attribute twice. For either of two values, write 'NAME=A|B'")
        setattr(namespace, self.dest, conditions | {name: values.split("|")})


def add_condition_option(add: Callable[..., Any], flag: str, help: str) -> None:
    """Add an option that gives a call's ``where``. `add` is a parser's ``add_argument``."""
    help += "; A|B takes either value; may be repeated"
    add(flag, action=_AddCondition, default={}, metavar="NAME=VALUE", help=help)


def add_output_options(parser: ArgumentParser, *, graphs: bool = False) -> None:
    """Add ``-o`` and ``--format``. With `graphs`, the help names the formats of graph files too."""
    suffixes = ".csv, .tsv, .json, .xlsx, .parquet"
    if graphs:
        suffixes += ", .graphml, .gexf"
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", metavar="FILE", help=f"{suffixes} (default: standard output)")
    add("--format", choices=("csv", "tsv", "json"), help="of the table (default: by the suffix, else csv)")


def check_output(arguments: Namespace) -> None:
    """Fail before the work if the output cannot be written. From here on, it cannot be read as an input."""
    if arguments.output is not None:
        output_path(arguments.output)


def checked_table_format(arguments: Namespace) -> str:
    """Check the output as `check_output` does, and return the format of the table to write there."""
    check_output(arguments)
    return table_format(arguments.output, arguments.format)


def output_is_graph(arguments: Namespace) -> bool:
    """Tell whether the output's suffix is that of a graph file."""
    suffix = Path(arguments.output or "").suffix
    return suffix.removeprefix(".").lower() in GRAPH_FORMATS


def clashes_with_output(arguments: Namespace, path: str) -> bool:
    """Check that a second result can be written to `path`, and tell whether ``-o`` names the same file."""
    target = output_path(path)
    return bool(arguments.output) and target == output_path(arguments.output)


def add_running_options(parser: ArgumentParser, *, seed: bool, scheduler: bool) -> None:
    """Add ``--threads`` and ``--quiet``, and ``--seed`` and ``--scheduler`` if the command can use them."""
    add = parser.add_argument_group("running").add_argument
    if scheduler:
        add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster at this address")
    if seed:
        add("--seed", type=int, default=0)
    add("--threads", type=int, metavar="N", help="default: every core")
    add("-q", "--quiet", action="store_true", help="no progress bars, and no word on what was read")


@contextmanager
def dask_client(address: str | None) -> Iterator[Any]:
    """Yield a client of the Dask scheduler at `address`, or None, which means this machine's threads."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise ValueError("--scheduler needs Dask: install bipartite-rec with its extra [dask].") from None
    with Client(address, timeout=_SCHEDULER_TIMEOUT_SECONDS) as client:
        yield client


def parse_names(text: str) -> list[str]:
    """Split an option's value at its commas."""
    return [name.strip() for name in text.split(",")]
