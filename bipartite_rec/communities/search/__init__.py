"""The searches for communities, on arrays alone."""
