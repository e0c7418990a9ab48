"""Runs on a Dask cluster. Data goes out and records come back over its connections."""

from collections.abc import Generator, Iterator
from itertools import starmap
from typing import Any

from fuzzy_gbml import __version__
from fuzzy_gbml.study.datasets import Dataset
from fuzzy_gbml.study.measuring import Task, attempt
from fuzzy_gbml.study.records import Record


def run_on_cluster(
    tasks: list[Task], datasets: dict[str, Dataset], scheduler: str
) -> Generator[Record]:
    """Yield each run's record as it ends. The scheduler repeats the runs of a lost worker."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise ModuleNotFoundError(
            'A study on a cluster needs Dask. In a clone of fuzzy-gbml: pip install ".[dask]"'
        ) from None

    with Client(scheduler, set_as_default=False) as client:
        suspects = []
        for task, outcome in _outcomes(client, tasks, datasets):
            if isinstance(outcome, KilledWorker):
                suspects.append(task)
            else:
                yield _record(task, outcome)
        # Dask blames all the runs that were queued on a worker when it died. Alone, each shows
        # whether it is at fault.
        for suspect in suspects:
            yield from starmap(_record, _outcomes(client, [suspect], datasets))


def _outcomes(
    client: Any, tasks: list[Task], datasets: dict[str, Dataset]
) -> Iterator[tuple[Task, Record | BaseException]]:
    from distributed import as_completed

    # Unlike scattered data, a task's result can be made again when its holder dies.
    held = {
        name: client.submit(_held, datasets[name], pure=False)
        for name in {task.run.dataset for task in tasks}
    }
    jobs = [_Job(task) for task in tasks]
    futures = client.map(_work, jobs, [held[task.run.dataset] for task in tasks], pure=False)
    task_of = dict(zip(futures, tasks, strict=True))
    for future in as_completed(futures, loop=client.loop):
        if future.cancelled():
            raise ConnectionError("Lost the Dask scheduler.")
        yield task_of[future], future.exception() or future.result()
        future.release()


def _record(task: Task, outcome: Record | BaseException) -> Record:
    return task.run.failure(outcome) if isinstance(outcome, BaseException) else outcome


class _Job:
    """A task in a form that Dask does not take apart, with the release that it comes from."""

    def __init__(self, task: Task) -> None:
        self.task, self.version = task, __version__


def _held(dataset: Dataset) -> Dataset:
    return dataset


def _work(job: _Job, dataset: Dataset) -> Record:
    if job.version != __version__:
        raise RuntimeError(f"The worker has fuzzy-gbml {__version__}, not {job.version}.")
    return attempt(job.task, dataset)
