"""The worker processes that run jobs on this machine."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from opihouse.jobs import run_jobs, stop_workers

LONG_BUILD = """
import os, time
from opihouse.jobs import run_jobs
print(*run_jobs(lambda _: os.getpid(), [0]), flush=True)
list(run_jobs(time.sleep, [600] * 8))
"""


@pytest.fixture(autouse=True)
def two_new_workers(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    stop_workers()
    yield
    stop_workers()


def worker_ids(count):
    return set(run_jobs(lambda _: os.getpid(), range(count)))


def test_threads_share_the_workers_and_results_keep_their_order():
    with ThreadPoolExecutor(4) as threads:
        used = set().union(*threads.map(worker_ids, [20] * 4))
    assert len(used) <= 2
    assert os.getpid() not in used
    begun = run_jobs(abs, [-1, -2])
    assert list(run_jobs(abs, range(-500, 0))) == list(range(500, 0, -1))
    assert list(begun) == [1, 2]


def test_a_users_module_in_the_current_folder_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    assert list(run_jobs(abs, [-1])) == [1]


def test_a_lost_worker_is_a_plain_error():
    with pytest.raises(OSError, match="worker process was stopped"):
        list(run_jobs(os._exit, [1]))
    assert list(run_jobs(abs, [-1])) == [1]


@pytest.mark.parametrize("in_turn", [False, True])
def test_a_crash_costs_only_the_job_that_caused_it(capfd, in_turn):
    crashing = run_jobs(
        lambda n: ctypes.string_at(0) if n == 3 else n, range(70), if_lost=str, in_turn=in_turn
    )
    bystanders = run_jobs(abs, [-1, -2])
    assert list(crashing) == [0, 1, 2, "3", *range(4, 70)]
    assert list(bystanders) == [1, 2]
    assert not capfd.readouterr().err


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_workers_stop_after_a_failed_job_with_others_waiting():
    workers = worker_ids(20)
    with pytest.raises(ValueError, match="non-negative"):
        list(run_jobs(time.sleep, [-1, *[600] * 30]))
    stop_workers()
    assert not any(map(psutil.pid_exists, workers))


def test_ctrl_c_ends_the_waiting_jobs(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    (worker,) = worker_ids(1)
    os.kill(worker, signal.SIGINT)
    with pytest.raises(InterruptedError):
        list(run_jobs(time.sleep, [0.5, 600]))


def test_a_worker_ends_with_a_killed_build():
    command = [sys.executable, "-c", LONG_BUILD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as build:
        worker = psutil.Process(int(build.stdout.readline()))
        build.kill()
        build.communicate(timeout=60)  # the worker holds the other end of this pipe
    psutil.wait_procs([worker], timeout=2)
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
