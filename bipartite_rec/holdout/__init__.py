"""Holding links out and measuring how well lists find them: for `evaluate`, and for models as they fit."""
