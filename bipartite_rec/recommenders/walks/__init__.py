"""The two-step walk of the diffusions, CF and RACD, and its routes."""
