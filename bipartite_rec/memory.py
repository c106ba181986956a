"""How much memory a result may take, and the refusal of one that would take more."""

from functools import cache

import psutil

from bipartite_rec.errors import Argument, DataError


@cache
def memory_budget() -> int:
    """The bytes that one result may take: half of the memory, up to what 32-bit indices can address."""
    return min(psutil.virtual_memory().total // 2, 16 * 10**9)


def require_memory(
    what: str, count: float, bytes_each: int, *advice: str | Argument, unit: str = "edges"
) -> None:
    """Refuse a result of `count` edges, or other units, that would not fit the `memory_budget`."""
    size = count * bytes_each
    if size > 1e8 and size > (budget := memory_budget()):
        raise DataError(
            f"{what} would have about {count:,.0f} {unit} and take {size / 1e9:,.1f} GB, "
            f"over the limit of {budget / 1e9:.1f} GB (half of the memory, 16 GB at most). ",
            *advice,
        )
