"""What a figure says of a graph, apart from how it is drawn."""
