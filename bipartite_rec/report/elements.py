"""The tables and the images that a report's sections hand to its template."""

import base64
import io
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

CHART_INCHES = (5.6, 4.0)
_DPI = 150


class Cell(NamedTuple):
    text: str
    note: str = ""  # Shown below the text, in smaller type.
    best: bool = False
    color: str = ""  # The color of a swatch before the text.


class Table(NamedTuple):
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    numeric: Sequence[int]  # The places of the columns that hold numbers.
    remark: str = ""  # Shown below the table, for instance to say that it is cut.
    terms: Mapping[str, str] | None = None  # The meaning of each technical heading, shown below the table.


class Image(NamedTuple):
    data_url: str
    caption: str


def format_number(value: float, format_spec: str) -> str:
    """Return a number as text, or a dash for NaN."""
    return "–" if math.isnan(value) else format(value, format_spec)


def image(inches: tuple[float, float], draw: Callable[..., Axes], *arguments: Any, **options: Any) -> Image:
    """Draw a figure into a data URL. This bypasses pyplot, so no window or notebook shows it."""
    png = io.BytesIO()
    with style.context("default"):
        figure = Figure(inches, _DPI, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        ax = draw(*arguments, **options, ax=figure.add_subplot())
        # `savefig` would draw the figure twice, once only to lay it out.
        canvas.print_png(png)
    data_url = "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
    return Image(data_url, str(ax.get_label()))
