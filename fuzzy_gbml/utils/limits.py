"""The stated limits, and refusal of work that is past them or will not fit in memory."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

LIMITS = {
    "rows": 50_000_000,
    "features": 50_000,
    "classes": 1_000,
    "categories in a column": 10_000,
    "rule sets in the population": 10_000,
    "rules in a set": 1_000,
    "conditions in a rule": 256,
    "bytes in a file": 2_000_000_000,
    "bytes in an unpacked workbook": 500_000_000,
    "cells in a sheet": 20_000_000,
}
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_TRIFLE = 1_000_000  # bytes; asking the system would take longer than such a job


def check_limit(what: str, count: int) -> None:
    """Raise ValueError if `count` is past ``LIMITS[what]``."""
    if count > LIMITS[what]:
        raise ValueError(f"{count:,} {what} is past the limit of {LIMITS[what]:,}.")


def check_memory(n_bytes: float, job: str) -> None:
    """Raise MemoryError if this process cannot have `n_bytes` more for `job`."""
    if n_bytes > _TRIFLE and n_bytes > (available := _available_memory()):
        raise MemoryError(
            f"{job} needs about {n_bytes / 1e6:,.0f} MB of memory, "
            f"and {max(available, 0) / 1e6:,.0f} MB is available."
        )


def _available_memory() -> int:
    """Return the least of what the machine, the container and `ulimit` leave."""
    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    room += [cap - used.rss for cap in _group_caps()]
    if psutil.LINUX:
        for resource, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (soft := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                room.append(soft - taken)
    return min(room)


def _group_caps() -> Iterator[int]:
    """Yield the memory caps of this process's control group and of those that hold it."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # cgroup v1, or v2
        own = Path(group.lstrip("/"))
        for folder in own, *own.parents:
            with suppress(OSError, ValueError):  # hidden by a container, or "max"
                yield int((_GROUPS / controllers / folder / name).read_text())
