"""The package's only global settings."""

from dataclasses import dataclass, field

from bipartite_rec.errors import require_choice, require_count
from bipartite_rec.resource_limits import usable_cores


@dataclass
class Settings:
    threads: int = field(default_factory=usable_cores)
    progress: bool = True


settings = Settings()


def configure(*, threads: int | None = None, progress: bool | None = None) -> None:
    """Set how all later calls run. An argument left out keeps its value.

    Parameters
    ----------
    threads
        How many threads share the work. It starts as every core that the process may use,
        within a container's CPU quota, and changes no result.
    progress
        Whether work that takes over a second shows a progress bar. It starts as True.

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
