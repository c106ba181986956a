"""Figures as they stand in a report."""

import base64
import io
from collections.abc import Callable
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

CHART = (5.6, 4.0)
_DPI = 150


class Image(NamedTuple):
    address: str
    caption: str


def image(inches: tuple[float, float], draw: Callable[..., Axes], *arguments: Any, **options: Any) -> Image:
    """A figure as a data address. It bypasses pyplot, so no window opens and no notebook shows it."""
    with style.context("default"):
        figure = Figure(inches, layout="constrained")
        caption = str(draw(*arguments, **options, ax=figure.add_subplot()).get_label())
        figure.savefig(png := io.BytesIO(), format="png", dpi=_DPI)
    return Image("data:image/png;base64," + base64.b64encode(png.getvalue()).decode(), caption)
