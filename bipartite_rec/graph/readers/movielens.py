"""MovieLens catalogs."""

import pandas as pd

from bipartite_rec.files import PathLike


def read_catalog(path: PathLike) -> pd.DataFrame:
    """A table of item ids and titles."""
    if str(path).endswith("u.item"):
        return pd.read_csv(path, sep="|", header=None, encoding="latin-1")
    return pd.read_csv(path)
