"""The colors of figures, the explorer and the report: the package's shades, and a color map for numbers."""

from bipartite_rec.colors import COLORS, GRAY, PLAIN, REST, shades_for

__all__ = ["COLORS", "GRAY", "NUMBER_COLORS", "PLAIN", "REST", "shades_for"]

# The name of Matplotlib's color map for numbers.
NUMBER_COLORS = "viridis"
