"""What a fit owes the process and the machine that it runs on."""

import _thread
import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import click
import numba
import psutil
import pytest
from engine import random_data

import fuzzy_gbml
from fuzzy_gbml import FuzzyGBMLClassifier
from fuzzy_gbml.cli.errors import is_closed_pipe
from fuzzy_gbml.cli.shared import announcing_compilation
from fuzzy_gbml.utils import limits
from fuzzy_gbml.utils.files import write_atomically

CALLEE = "VALUE = {}\n"
CALLER = """
from fuzzy_gbml.callee import VALUE
from fuzzy_gbml.utils.jit import kernel, on_first_compile
@kernel
def call():
    return VALUE
with on_first_compile(lambda: print("compiling")):
    print(call())
"""


@pytest.fixture
def install(tmp_path):
    """A small copy of the package, with a kernel that reads a constant in another file."""
    package = tmp_path / "fuzzy_gbml"
    shutil.copytree(Path(fuzzy_gbml.__file__).with_name("utils"), package / "utils")
    (package / "__init__.py").touch()
    (package / "callee.py").write_text(CALLEE.format(1))
    (package / "caller.py").write_text(CALLER)
    return package


def run_caller(package, **variables):
    inherited = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-m", "fuzzy_gbml.caller"]
    home = dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(package.parent / "home"))
    environment = inherited | home | variables
    return subprocess.check_output(command, cwd=package.parent, env=environment).split()


def test_a_kernel_is_compiled_once_and_again_after_an_upgrade(install):
    assert run_caller(install) == [b"compiling", b"1"]
    assert run_caller(install) == [b"1"]
    (install / "callee.py").write_text(CALLEE.format(2))
    assert run_caller(install) == [b"compiling", b"2"]
    assert len([*install.rglob("*.kernel")]) == 1


def test_a_damaged_or_unwritable_cache_is_compiled_again(install):
    run_caller(install)
    (cached,) = install.rglob("*.kernel")
    whole = cached.read_bytes()
    for damaged in b"", whole[:500] + bytes(500) + whole[1000:]:
        cached.write_bytes(damaged)
        assert run_caller(install) == [b"compiling", b"1"]
    cached.unlink()
    cached.mkdir()
    assert run_caller(install) == [b"compiling", b"1"]
    assert run_caller(install) == [b"1"]  # from the user's own cache folder


def test_kernels_run_where_no_folder_is_writable(install):
    # A file in the way stops root too, which permissions would not.
    (blocked := install / "__pycache__").touch()
    assert run_caller(install, HOME=str(blocked), XDG_CACHE_HOME=str(blocked))[-1] == b"1"


@pytest.mark.parametrize("quiet", [False, True])
def test_compilation_on_another_thread_is_announced_unless_quiet(capsys, quiet):
    with click.Context(click.Command("fit")) as context, ThreadPoolExecutor(1) as thread:
        context.meta["quiet"] = quiet
        with announcing_compilation():
            assert thread.submit(numba.njit(lambda: 1)).result() == 1
    assert ("Compiling" in capsys.readouterr().err) != quiet


@pytest.mark.parametrize("method", ["original", "refined"])
def test_ctrl_c_ends_a_fit_and_its_threads(method, request):
    # A shell's background job starts with the signal ignored.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    model = FuzzyGBMLClassifier(method, callback=lambda _: _thread.interrupt_main(), n_jobs=2)
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        model.fit(*random_data(0, 6000, 3, 2))
    assert set(threading.enumerate()) <= before


@pytest.mark.skipif(not psutil.LINUX, reason="needs ulimit -v")
def test_a_fit_that_would_pass_a_memory_cap_is_refused_with_the_figure():
    data, process = random_data(0, 100, 300, 2), psutil.Process()
    model = FuzzyGBMLClassifier("original", generations=1)
    model.fit(*data).set_params(population_size=10_000, max_rules=200)
    limits = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**9, limits[1]))
    try:
        with pytest.raises(MemoryError, match=r"needs about [\d,]+ MB"):
            model.fit(*data)
    finally:
        process.rlimit(psutil.RLIMIT_AS, limits)


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    write_atomically(path := tmp_path / "model.json", "old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        ("0::/", {"memory.max": 10**6}),
        ("0::/jobs/7", {"jobs/memory.max": 10**6, "jobs/7/memory.max": "max"}),
        ("5:cpu:/\n4:memory:/docker/1f", {"memory/memory.limit_in_bytes": 10**6}),
        ("4:memory:/slurm/7\n0::/", {"memory/slurm/7/memory.limit_in_bytes": 10**6}),
    ],
)
def test_memory_caps_of_control_groups_are_seen(tmp_path, monkeypatch, groups, files):
    (tmp_path / "own").write_text(groups)
    monkeypatch.setattr(limits, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(limits, "_GROUPS", tmp_path)
    limits.check_memory(10**7, "This")
    for name, cap in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{cap}\n")
    with pytest.raises(MemoryError):
        limits.check_memory(10**7, "This")


def test_einval_is_a_closed_pipe_on_windows_only(monkeypatch):
    error = OSError(errno.EINVAL, "Invalid argument")
    monkeypatch.setattr(sys, "platform", "linux")
    assert not is_closed_pipe(error)
    monkeypatch.setattr(sys, "platform", "win32")
    assert is_closed_pipe(error)
    assert not is_closed_pipe(OSError(errno.EINVAL, "Invalid argument", "bad:name"))
