"""One self-contained HTML page about a data set."""

from bipartite_rec.report.writer import write_report

__all__ = ["write_report"]
