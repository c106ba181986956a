"""The package's only global settings."""

import os
from dataclasses import dataclass, field

from bipartite_rec.errors import require_choice, require_count


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@dataclass
class Settings:
    threads: int = field(default_factory=_usable_cores)
    progress: bool = True


settings = Settings()


def configure(*, threads: int | None = None, progress: bool | None = None) -> None:
    """Set how all later calls run. An argument left out keeps its value.

    Parameters
    ----------
    threads
        How many threads share the work. It starts as every core that the process may use,
        and changes no result.
    progress
        Whether work that takes over a second shows a bar on standard error. It starts as True.

    Examples
    --------
    >>> import bipartite_rec as br
    >>> br.configure(progress=False)
    """
    require_choice("progress", progress, (True, False, None))
    if threads is not None:
        settings.threads = require_count("threads", threads)
    if progress is not None:
        settings.progress = progress
