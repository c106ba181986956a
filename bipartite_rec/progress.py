"""The progress bar, as the settings ask for it."""

import sys
import time
from typing import Any, Self

from bipartite_rec.settings import settings

QUIET_SECONDS = 1.0


def progress_bar(label: str, total: int | None = None) -> Any:
    """A tqdm bar that shows once work has taken a second: ``with progress_bar(...) as bar: bar.update()``."""
    from tqdm import tqdm

    # Jupyter paints standard error red, and keeps the paint after a bar has been wiped.
    in_notebook = all(type(out).__module__.startswith("ipykernel") for out in (sys.stdout, sys.stderr))
    file = sys.stdout if in_notebook else sys.stderr
    hidden = not settings.progress or file is None
    return tqdm(
        desc=label, total=total, file=file, delay=QUIET_SECONDS, miniters=1, leave=False, disable=hidden
    )


class Progress:
    """Use as ``with Progress("Projecting", total) as bar: bar.advance()``; `total` may be unknown."""

    def __init__(self, label: str, total: int | None = None) -> None:
        self._label, self._total = label, total
        self._done = 0
        self._started = time.monotonic()
        self._bar: Any = None

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        if self._bar is not None:
            self._bar.update(steps)
        elif settings.progress and time.monotonic() - self._started > QUIET_SECONDS:
            from tqdm import tqdm

            self._bar = tqdm(desc=self._label, total=self._total, initial=self._done, leave=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.close()
