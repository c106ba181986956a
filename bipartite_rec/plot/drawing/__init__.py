"""What the figures share: the canvas, text, labels and colors."""
