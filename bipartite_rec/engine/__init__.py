"""The loops over arrays that several tasks share, and their runner. Nothing here knows a graph or an id."""
