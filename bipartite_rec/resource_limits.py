"""The cores and memory that this process may use, and the refusal of a result that would not fit.

A container or a batch job may allow less than the machine has.
"""

import gc
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from bipartite_rec.errors import Argument, DataError

_ROOT = Path("/")
# A result this small is allowed without asking the system, which would show in the time of a small call.
_ALWAYS_ALLOWED_BYTES = 10**7
_MAX_BUDGET_BYTES = 16 * 10**9


def usable_cores() -> int:
    """Return the cores that the process may run on, or fewer if its cgroup has a CPU quota."""
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    else:
        cores = os.cpu_count() or 1
    version_2_quotas = _cgroup_limits("cpu", "cpu.max")
    version_1_quotas = _cgroup_limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    for quota, period in [*version_2_quotas, *version_1_quotas]:
        cores = min(cores, math.ceil(quota / period))
    return cores


def usable_memory() -> int:
    """Return the bytes that the process may use."""
    import psutil

    sizes = [_memory_of_group()]
    process = psutil.Process()
    if hasattr(process, "rlimit"):
        # A limit on address space counts every library and stack, so only what is left of it is usable.
        usage = process.memory_info()
        for resource, used in ((psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data)):
            soft_limit, _ = process.rlimit(resource)
            if soft_limit != psutil.RLIM_INFINITY:
                sizes.append(max(soft_limit - used, 0))
    return min(sizes)


@cache
def _memory_of_group() -> int:
    """Return the machine's memory, or less if the process's cgroup has a limit."""
    import psutil

    limits = [*_cgroup_limits("memory", "memory.max"), *_cgroup_limits("memory", "memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(size for (size,) in limits)])


def _cgroup_limits(controller: str, *files: str) -> Iterator[list[int]]:
    """Yield the numbers in `files`, for this process's cgroup and for each above it that sets them."""
    for tree, path in _cgroup_paths(controller).items():
        group = Path(path.lstrip("/"))
        for ancestor in (group, *group.parents):
            folder = _ROOT / "sys/fs/cgroup" / tree / ancestor
            # Where there is no limit, the file is missing, or says "max" or -1.
            with suppress(OSError, ValueError):
                numbers = [int(word) for file in files for word in (folder / file).read_text().split()]
                if min(numbers) > 0:
                    yield numbers


def _cgroup_paths(controller: str) -> dict[str, str]:
    """Return the process's cgroup in each tree: the controller's in version 1, and the nameless one in 2."""
    # In a container, the top of a tree is the container's own group.
    paths = {"": "/", controller: "/"}
    with suppress(OSError, ValueError):
        for line in (_ROOT / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            for name in controllers.split(","):
                if name in paths:
                    paths[name] = path
    return paths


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
            f"{what} would have about {count:,.0f} {unit} and take {format_bytes(size)}, "
            f"over the limit of {format_bytes(budget)} (half of the memory that this process may use, "
            "16 GB at most). ",
            *advice,
        )


def format_bytes(size: float) -> str:
    """Return a size in MB or GB."""
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector. Millions of new containers set it off often, and none is garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
