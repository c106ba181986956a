"""The methods that find communities, and their loops."""
