"""The progress bar, as the settings ask for it."""

import sys
from typing import Any

from bipartite_rec.settings import settings

QUIET_SECONDS = 1.0


def progress_bar(label: str, total: int | None = None) -> Any:
    """Return a tqdm bar that shows once the work has taken a second. Use it in a ``with`` statement."""
    from tqdm import tqdm

    # Jupyter paints standard error red, and keeps the paint after a bar has been wiped.
    in_notebook = all(type(out).__module__.startswith("ipykernel") for out in (sys.stdout, sys.stderr))
    file = sys.stdout if in_notebook else sys.stderr
    hidden = not settings.progress or file is None
    return tqdm(
        desc=label, total=total, file=file, delay=QUIET_SECONDS, miniters=1, leave=False, disable=hidden
    )
