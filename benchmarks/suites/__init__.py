"""A module for each suite, whose ``run()`` yields a row for each comparison."""
