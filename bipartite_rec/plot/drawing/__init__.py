"""The drawing tools that the figures share: the canvas, charts, text, keys, colors and placement."""
