"""Jobs on a real Dask scheduler and two worker processes, on loopback."""

import os
import signal
import time

import numpy as np
import pytest

import opihouse
from opihouse.jobs import SCHEDULER_VARIABLE, run_jobs
from tests.studies import all_marts, hands, write_study


@pytest.mark.slow
def test_a_build_on_a_cluster_equals_a_local_one(cluster, tmp_path, monkeypatch):
    recordings = {f"c{seed}": hands(np.arange(110 * 50) / 50, seed) for seed in range(4)}
    local, remote = (write_study(tmp_path / name, recordings) for name in ("local", "remote"))
    opihouse.build(local, quiet=True)
    monkeypatch.setenv(SCHEDULER_VARIABLE, cluster.scheduler_address)
    tasks_before = cluster.scheduler.n_tasks
    opihouse.build(remote, quiet=True)
    assert cluster.scheduler.n_tasks - tasks_before >= 4 * len(recordings)
    assert all_marts(remote) == all_marts(local)


def test_a_killed_worker_loses_nothing(cluster, tmp_path, monkeypatch):
    marker = tmp_path / "killed"

    def square_or_die(number):
        time.sleep(0.05)
        if number == 7 and not marker.exists():
            marker.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return number**2

    monkeypatch.setenv(SCHEDULER_VARIABLE, cluster.scheduler_address)
    assert list(run_jobs(square_or_die, range(16))) == [number**2 for number in range(16)]
    assert int(marker.read_text()) != os.getpid()
