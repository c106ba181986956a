"""``python -m bipartite_rec`` is the command ``bipartite-rec``."""

from bipartite_rec.cli import script

if __name__ == "__main__":
    script()
