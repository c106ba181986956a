"""Splitting a text file or a sheet into cells, and finding the table with its header among those cells."""

from bipartite_rec.io.tables.opening import NON_TEXT_SUFFIXES, read_text_table

__all__ = ["NON_TEXT_SUFFIXES", "read_text_table"]
