"""Runs on a Dask cluster. Data goes out and records come back over its connections."""

from collections.abc import Generator

from fuzzy_gbml import __version__
from fuzzy_gbml.study.datasets import Dataset
from fuzzy_gbml.study.measuring import Task, attempt
from fuzzy_gbml.study.records import Record


def run_on_cluster(
    tasks: list[Task], datasets: dict[str, Dataset], scheduler: str
) -> Generator[Record, None, None]:
    """Yield each run's record as it ends. The scheduler repeats the runs of a lost worker."""
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise ModuleNotFoundError(
            'A study on a cluster needs Dask. In a clone of fuzzy-gbml: pip install ".[dask]"'
        ) from None

    with Client(scheduler, set_as_default=False) as client:
        # Unlike scattered data, a task's result can be made again when its holder dies.
        held = {
            name: client.submit(_held, datasets[name], pure=False)
            for name in {task.run.dataset for task in tasks}
        }
        jobs = [_Job(task) for task in tasks]
        futures = client.map(_work, jobs, [held[task.run.dataset] for task in tasks], pure=False)
        runs = {future: task.run for future, task in zip(futures, tasks, strict=True)}
        for future in as_completed(futures, loop=client.loop):
            if future.cancelled():
                raise ConnectionError(f"Lost the scheduler at {scheduler}.")
            error = future.exception()
            yield runs[future].failure(error) if error else future.result()
            future.release()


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
