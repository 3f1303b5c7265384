"""The processes that do a build's work on recordings."""

import ctypes
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from opihouse_udfs import jobs
from opihouse_udfs.workers import FEW_JOBS, Workers

LONG_BUILD = """
import os, time
from opihouse_udfs.workers import Workers
workers = Workers(os.getpid)
print(*workers.map(lambda _: os.getpid(), [0], are_long=False), flush=True)
list(workers.map(time.sleep, [600], are_long=False))
"""


@pytest.fixture
def workers():
    started = Workers(os.getpid)
    yield started
    started.stop()


def test_few_jobs_share_a_process_and_many_keep_their_order(workers):
    (only,) = set(workers.map(lambda _: os.getpid(), range(FEW_JOBS), are_long=False))
    assert only != os.getpid()
    begun = workers.map(abs, [-1, -2], are_long=False)
    assert list(workers.map(abs, range(-500, 0), are_long=False)) == list(range(500, 0, -1))
    assert list(begun) == [1, 2]


def test_a_users_module_in_the_current_folder_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "pickle.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PYTHONSAFEPATH", raising=False)
    workers = Workers(os.getpid)
    assert list(workers.map(abs, [-1], are_long=False)) == [1]
    workers.stop()


def test_a_lost_worker_is_a_plain_error(workers):
    with pytest.raises(OSError, match="worker process was stopped"):
        list(workers.map(os._exit, [1], are_long=False))
    assert list(workers.map(abs, [-1], are_long=False)) == [1]


@pytest.mark.parametrize("prefer", ["processes", "in_turn"])
def test_a_crash_costs_only_the_job_that_caused_it(workers, monkeypatch, capfd, prefer):
    monkeypatch.setattr(jobs, "_workers", workers)
    crashing = jobs.run_jobs(lambda n: ctypes.string_at(0) if n == 3 else n, range(70), prefer, if_lost=str)
    bystanders = jobs.run_jobs(abs, [-1, -2])
    assert list(crashing) == [0, 1, 2, "3", *range(4, 70)]
    assert list(bystanders) == [1, 2]
    assert not capfd.readouterr().err


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_workers_stop_after_a_failed_job_with_others_waiting(workers):
    with pytest.raises(ValueError, match="non-negative"):
        list(workers.map(time.sleep, [-1, *[600] * 30], are_long=False))
    before = psutil.Process().children()
    workers.stop()
    assert len(psutil.Process().children()) < len(before)


def test_ctrl_c_ends_the_waiting_jobs(workers):
    (worker,) = workers.map(lambda _: os.getpid(), [0], are_long=False)
    os.kill(worker, signal.SIGINT)
    with pytest.raises(InterruptedError):
        list(workers.map(time.sleep, [0.5, 600], are_long=False))


def test_a_worker_ends_with_a_killed_build():
    command = [sys.executable, "-c", LONG_BUILD]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as build:
        worker = psutil.Process(int(build.stdout.readline()))
        build.kill()
        build.communicate(timeout=60)  # the worker holds the other end of this pipe
    psutil.wait_procs([worker], timeout=2)
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
