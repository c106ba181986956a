"""Shuffled graphs, and the test against them."""
