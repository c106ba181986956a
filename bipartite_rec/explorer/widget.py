"""The widget that ties an explorer in a notebook to the kernel.

The map itself is shown in a frame, which needs no kernel. A widget that held the map would be blank in a
notebook that is reopened or exported. This module stands alone so that `page` can import it late.

Python holds the true selection and basket. A frame reports the reader's changes, with a rising number, until
Python confirms that number. So a change survives a busy kernel, and a frame that is new asks what is true.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from anywidget import AnyWidget
from IPython import get_ipython
from IPython.display import display
from traitlets import Int, List, Unicode


class SelectionWidget(AnyWidget):
    """The selection and the basket of the frames named `frame`, as places among the nodes on the map."""

    _esm = (Path(__file__).parent / "widget.js").read_text(encoding="utf-8")
    frame = Unicode().tag(sync=True)
    selected = List(Int())
    basket = List(Int())

    def __init__(self, frame: str) -> None:
        super().__init__(frame=frame)
        self._last_number_by_sender: dict[str, int] = {}
        self.on_msg(self._take_report)
        self.observe(lambda _: self._tell_frames(), ["selected", "basket"])

    def start(self) -> None:
        """Make a notebook load the widget, without leaving it among the cell's outputs.

        A saved output of a widget shows an error once its kernel is gone.
        """
        bundle, metadata = self._repr_mimebundle_()  # type: ignore[misc]
        output = display(bundle | {"text/plain": ""}, metadata=metadata, raw=True, display_id=True)
        if output is not None:
            output.update({"text/plain": ""}, raw=True)

    def _take_report(self, _widget: Any, report: dict[str, Any], _buffers: Any) -> None:
        """Apply a frame's changes, unless they were applied before, and confirm them."""
        if report["number"] > self._last_number_by_sender.get(report["sender"], -1):
            self._last_number_by_sender[report["sender"]] = report["number"]
            with self.hold_trait_notifications():
                self.basket = _changed_basket(self.basket, report["basket"], set(report["toggled"]))
                if report["selected"] is not None:
                    self.selected = report["selected"]
        self._tell_frames()

    def _tell_frames(self) -> None:
        self.send({"selected": self.selected, "basket": self.basket, "heard": self._last_number_by_sender})


def _changed_basket(basket: list[int], shown_basket: list[int], toggled: set[int]) -> list[int]:
    """Return `basket` with the reader's changes. The frame may not have known all that it holds."""
    untouched = [place for place in basket if place not in toggled]
    added = [place for place in shown_basket if place in toggled]
    return untouched + added


def with_output_in_this_cell(function: Callable[[], object]) -> Callable[[], None]:
    """Wrap `function`, so that what it prints after a click on the map shows under the cell that runs now.

    Jupyter would put it in its log, where nobody looks.
    """
    shell: Any = get_ipython()
    cell_request = shell.get_parent() if hasattr(shell, "get_parent") else None

    def run() -> None:
        request = None if cell_request is None else shell.get_parent()
        if request is None or request["header"]["msg_type"] != "comm_msg":
            function()
            return
        shell.set_parent(cell_request)
        try:
            function()
        except Exception:
            shell.showtraceback()
        finally:
            # Text that is still in a buffer would be sent under the next request.
            print(end="", flush=True)
            shell.set_parent(request)

    return run
