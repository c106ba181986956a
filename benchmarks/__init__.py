"""Our speed and accuracy beside the peers'. Run ``python -m benchmarks``."""
