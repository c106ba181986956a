"""A map on a canvas: where its discs go, the territories that they form, and the drawing of it all."""
