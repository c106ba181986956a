"""How much memory a result may take, and the refusal of one that would take more."""

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.resource_limits import usable_memory


def memory_budget() -> int:
    """The bytes that one result may take: half of the memory, up to what 32-bit indices can address."""
    return min(usable_memory() // 2, 16 * 10**9)


def require_memory(
    what: str, count: float, bytes_each: int, *advice: str | Argument, unit: str = "edges"
) -> None:
    """Refuse a result of `count` edges, or other units, that would not fit the `memory_budget`."""
    size = count * bytes_each
    if size > 1e7 and size > (budget := memory_budget()):
        raise DataError(
            f"{what} would have about {count:,.0f} {unit} and take {_shown(size)}, "
            f"over the limit of {_shown(budget)} (half of the memory that this process may use, "
            "16 GB at most). ",
            *advice,
        )


def _shown(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
