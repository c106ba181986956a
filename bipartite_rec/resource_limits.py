"""The cores and memory that this process may use, which a container or a batch job makes fewer."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_ROOT = Path("/")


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
