"""The search for the partition of highest modularity, on arrays alone. Start at `modularity_search`."""
