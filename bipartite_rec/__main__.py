"""``python -m bipartite_rec`` is the command ``bipartite-rec``."""

from bipartite_rec.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
