"""What the figures, the explorer and the report show of a graph, and in what words. Nothing here draws."""
