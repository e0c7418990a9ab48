"""Real processes: jobs, a killed command, and a Dask cluster on loopback."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest
from conftest import DATASETS
from study_helpers import FirstClass, blobs, finished_runs, study, tables_of, wait_until

from fuzzy_gbml import read_study
from fuzzy_gbml.study import FailedRunsError

WINE = DATASETS / "wine.csv"
SETTINGS = {"methods": ["original", "proposal2"], "folds": 10, "repeats": 2, "generations": 100}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    study(WINE, out, **SETTINGS)
    return tables_of(out)


@contextmanager
def running(command, *paths, cwd):
    arguments = [sys.executable, "-m", *command.split(), *paths]
    with subprocess.Popen(arguments, cwd=cwd, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_killed_command_resumes_and_leaves_no_worker(tmp_path, unbroken):
    command = (
        "fuzzy_gbml benchmark --out out --methods original,proposal2 --repeats 2 "
        "--generations 100 --population-size 20 --jobs 2"
    )
    with running(command, WINE, cwd=tmp_path) as process:
        wait_until(lambda: len(finished_runs(tmp_path / "out")) >= 3)
        workers = psutil.Process(process.pid).children(recursive=True)
    assert len(read_study(tmp_path / "out").missing) > 0
    study(WINE, tmp_path / "out", **SETTINGS)
    assert tables_of(tmp_path / "out") == unbroken
    assert len(workers) >= 2
    wait_until(lambda: all(map(has_ended, workers)), seconds=30)


def test_a_crashing_worker_costs_one_run(tmp_path):
    methods = {"crash": FirstClass("crash"), "fine": FirstClass()}
    with pytest.raises(FailedRunsError, match=r"1 of 6 runs failed.*crash on d.*terminated"):
        study({"d": blobs()}, tmp_path, methods=methods, jobs=2)
    assert len(read_study(tmp_path).results) == 5


def test_a_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, unbroken):
    distributed = pytest.importorskip("distributed")
    loopback = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    contact, out = tmp_path / "scheduler.json", tmp_path / "out"
    with ThreadPoolExecutor(1) as thread, ExitStack() as stack:

        def dask(command):
            # Each has a folder of its own, which holds neither the data nor the study.
            home = tmp_path / f"home{len(list(tmp_path.glob('home*')))}"
            home.mkdir()
            command = f"dask {command} {loopback} --scheduler-file"
            return stack.enter_context(running(command, contact, cwd=home))

        dask("scheduler --port 0")
        workers = [dask("worker --no-nanny --nthreads 1 --local-directory .") for _ in range(2)]
        wait_until(lambda: contact.exists() and contact.read_text().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)

        finished = thread.submit(study, WINE, out, scheduler=address, **SETTINGS)
        wait_until(lambda: len(finished_runs(out)) >= 3 or finished.done())
        workers[0].kill()
        assert len(finished_runs(out)) < 40
        finished.result(timeout=120)
    assert tables_of(out) == unbroken


def test_on_a_cluster_a_crash_fails_no_run_that_was_queued_with_it(tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None, "silence_logs": 50}
    methods = {"crash": FirstClass("crash"), "fine": FirstClass()}
    with (
        distributed.LocalCluster(scheduler_kwargs={"allowed_failures": 0}, **local) as cluster,
        pytest.raises(FailedRunsError, match=r"1 of 6 runs failed.*crash on d"),
    ):
        study({"d": blobs()}, tmp_path, methods=methods, scheduler=cluster.scheduler_address)
