"""The readers of the file formats that `read_graph` knows, with a module for each family of formats."""
