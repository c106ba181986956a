"""The widget that ties an explorer in a notebook to the kernel.

The map itself is shown in a frame, which needs no kernel. A widget that held the map would be blank in a
notebook that is reopened or exported. This module stands alone so that `page` can import it late.
"""

from pathlib import Path

from anywidget import AnyWidget
from traitlets import Int, List, Unicode


class SelectionWidget(AnyWidget):
    """The selection and the basket of the frames named `frame`, as places among the nodes on the map."""

    _esm = (Path(__file__).parent / "widget.js").read_text(encoding="utf-8")
    frame = Unicode().tag(sync=True)
    selected = List(Int()).tag(sync=True)
    basket = List(Int()).tag(sync=True)
