"""Where a map puts its nodes, and the territories that they form."""
