"""The package's only global settings."""

from __future__ import annotations

from dataclasses import dataclass, field

from bipartite_rec.errors import require_choice, require_count
from bipartite_rec.resource_limits import usable_cores


@dataclass
class Settings:
    threads: int = field(default_factory=usable_cores)
    progress: bool = True


settings = Settings()


def configure(*, threads: int | None = None, progress: bool | None = None) -> None:
    """Set the number of threads, and whether progress bars show.

    A setting that is left out keeps its value.

    Parameters
    ----------
    threads : int, optional
        The number of threads. At the start it is the number of cores that the process may use. It changes no
        result.
    progress : bool, optional
        Whether work that takes over a second shows a progress bar. At the start it is True.

    See Also
    --------
    Biadjacency : Hold large data as arrays.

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
