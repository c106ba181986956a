"""The public methods that find communities, each in a file of its name."""
