"""The drawing tools that the figures share: the canvas, text, keys, colors and the placing of labels."""
