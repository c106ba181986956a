"""How much memory a result may take, and the refusal of one that would take more."""

from bipartite_rec.errors import Argument, DataError
from bipartite_rec.resource_limits import usable_memory

# A result this small is allowed without asking the system, which would show in the time of a small call.
_ALWAYS_ALLOWED_BYTES = 10**7
_MAX_BUDGET_BYTES = 16 * 10**9


def memory_budget() -> int:
    """Return the bytes that one result may take: half of the memory, within what 32-bit indices reach."""
    return min(usable_memory() // 2, _MAX_BUDGET_BYTES)


def require_memory(
    what: str, count: float, bytes_each: int, *advice: str | Argument, unit: str = "edges"
) -> None:
    """Refuse a result of `count` edges, or other units, that would not fit the `memory_budget`."""
    size = count * bytes_each
    if size <= _ALWAYS_ALLOWED_BYTES:
        return
    budget = memory_budget()
    if size > budget:
        raise DataError(
            f"{what} would have about {count:,.0f} {unit} and take {_format_bytes(size)}, "
            f"over the limit of {_format_bytes(budget)} (half of the memory that this process may use, "
            "16 GB at most). ",
            *advice,
        )


def _format_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
