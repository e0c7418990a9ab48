"""Sharing jobs among threads that each have their own scratch arrays."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any


class Workers:
    """The calling thread, and a helper thread for each workspace after the first."""

    def __init__(self, workspaces: Sequence[Any]) -> None:
        self._workspaces = workspaces
        self._threads = ThreadPoolExecutor(len(workspaces) - 1) if len(workspaces) > 1 else None

    def close(self) -> None:
        """End the helper threads."""
        if self._threads is not None:
            self._threads.shutdown()

    def run(self, work: Callable[..., object], jobs: Iterable[tuple[Any, ...]]) -> None:
        """Call ``work(workspace, *job)`` for each job, in no fixed order."""
        waiting = deque(jobs)

        def work_through(workspace: Any) -> None:
            while True:
                try:
                    job = waiting.popleft()
                except IndexError:
                    return
                work(workspace, *job)

        threads, (own, *others) = self._threads, self._workspaces
        helpers = [threads.submit(work_through, other) for other in others] if threads else []
        try:
            work_through(own)
        finally:
            waiting.clear()  # after Ctrl-C, the helpers stop too
        for helper in helpers:
            helper.result()
