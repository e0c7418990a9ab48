"""Runs on this machine's cores."""

import os
import signal
import threading
import time
from collections.abc import Generator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import suppress

import psutil
from joblib.externals.loky import ProcessPoolExecutor

from fuzzy_gbml.study.datasets import Dataset
from fuzzy_gbml.study.measuring import Task, attempt
from fuzzy_gbml.study.records import Record


def run_locally(tasks: list[Task], datasets: dict[str, Dataset], jobs: int) -> Generator[Record]:
    """Yield each run's record as it ends. One job works in this process."""
    if jobs == 1:
        yield from (attempt(task, datasets[task.run.dataset]) for task in tasks)
        return

    waiting = iter(tasks)
    # A pool breaks as a whole when one worker dies. With a pool each, a crash costs one run.
    workers = [_new_worker() for _ in range(min(jobs, len(tasks)))]
    running: dict[Future[Record], tuple[int, Task]] = {}

    def start_next(slot: int) -> None:
        if task := next(waiting, None):
            running[workers[slot].submit(attempt, task, datasets[task.run.dataset])] = slot, task

    try:
        for slot in range(len(workers)):
            start_next(slot)
        while running:
            ended = wait(running, return_when=FIRST_COMPLETED).done.pop()
            slot, task = running.pop(ended)
            if isinstance(error := ended.exception(), BrokenExecutor):
                workers[slot].shutdown()
                workers[slot] = _new_worker()
            start_next(slot)
            yield task.run.failure(error) if error else ended.result()
    finally:
        for worker in workers:
            worker.shutdown(kill_workers=bool(running))


def _new_worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, initializer=_serve_only, initargs=(os.getpid(),))


def _serve_only(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it if it is killed."""

    def watch() -> None:
        # On Windows an orphan's `getppid` stays the same, so the parent itself is asked.
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
