"""Run suites and print their rows as Markdown: ``python -m benchmarks [SUITE ...]``."""

import argparse
import warnings
from importlib import import_module
from pkgutil import iter_modules

import bipartite_rec as br
from benchmarks import suites
from benchmarks.harness import HEADER, processor

SUITES = [module.name for module in iter_modules(suites.__path__)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"of {SUITES}; without any, all")
    br.configure(progress=False)
    warnings.simplefilter("ignore")
    print(processor())
    for suite in parser.parse_args().suites or SUITES:
        print(f"\n## {suite}\n\n{HEADER}")
        for row in import_module(f"benchmarks.suites.{suite}").run():
            print(row, flush=True)


if __name__ == "__main__":
    main()
