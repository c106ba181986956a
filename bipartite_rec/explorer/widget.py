"""An explorer in a notebook: a frame that needs no kernel, and a widget that ties it to one.

A widget that held the map itself would be blank in a notebook that is reopened or exported.
"""

from pathlib import Path

from anywidget import AnyWidget
from traitlets import Int, List, Unicode


class Bridge(AnyWidget):
    """The selection and the basket of the frames named `frame`, as places among the nodes on the map."""

    _esm = (Path(__file__).parent / "widget.js").read_text(encoding="utf-8")
    frame = Unicode().tag(sync=True)
    selected = List(Int()).tag(sync=True)
    basket = List(Int()).tag(sync=True)
