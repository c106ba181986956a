"""The two-step walk behind the diffusions, CF and RACD, and the five routes that can compute it."""
