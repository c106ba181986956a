"""Set the project up in a virtual environment, then run it. Needs only Python 3.11 or later.

python run.py COMMAND ...    bipartite-rec COMMAND ..., from .venv
python run.py test ...       pytest ..., in two processes, from a fresh .venv-test
"""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent


def environment(name: str, extras: str, fresh: bool) -> Path:
    """The Python of an environment that holds the project, built anew if its dependencies have changed."""
    folder = ROOT / name
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    built_from, wanted = folder / "built-from.toml", (ROOT / "pyproject.toml").read_bytes()
    if fresh or not built_from.exists() or built_from.read_bytes() != wanted:
        print(f"Installing into {name}, which takes a minute or two ...", file=sys.stderr)
        venv.create(folder, clear=True, with_pip=True, symlinks=os.name != "nt")
        install = [python, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"]
        if subprocess.call(install, cwd=ROOT, stdout=sys.stderr):
            sys.exit("The installation failed: see pip's message above.")
        built_from.write_bytes(wanted)
    return python


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        python = environment(".venv-test", "[dev]", fresh=True)
        in_parallel = ["--numprocesses=2", "--dist=loadfile"]
        return subprocess.call([python, "-m", "pytest", *in_parallel, *arguments[1:]], cwd=ROOT)
    return subprocess.call([environment(".venv", "", fresh=False), "-m", "bipartite_rec", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
