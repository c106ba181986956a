"""A file to its cells, and cells to a table of named columns."""

from bipartite_rec.io.tables.opening import read_text_table

__all__ = ["read_text_table"]
