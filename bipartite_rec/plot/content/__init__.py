"""What figures show and say: the nodes, colors, counts and captions, worked out before anything is drawn."""
