"""What the models that fit their own coefficients share."""
