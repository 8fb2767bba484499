import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import distributed
import pytest
from polars.testing import assert_frame_equal

import rig
from rig.analysis.pool import Failed, Pool


def test_a_task_that_fails_or_kills_its_process_takes_no_other_with_it():
    tasks = {"fatal": partial(os._exit, 1), "wrong": partial(int, "x")} | {
        k: partial(pow, k, 2) for k in range(4)
    }
    with Pool(workers=2) as pool:
        results = pool.run("Trying", tasks)
    assert [results[k] for k in range(4)] == [0, 1, 4, 9]
    assert isinstance(results["fatal"], Failed) and "died" in results["fatal"].why
    assert results["wrong"].why.startswith("ValueError")


@contextmanager
def dask(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
    # Even without a dashboard, each serves HTTP, and by default on every interface.
    command += ["--dashboard-address", "127.0.0.1:0"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(trials, study, quick, tmp_path):
    file = tmp_path / "scheduler.json"
    worker = [
        "worker",
        "--scheduler-file",
        file,
        "--nthreads",
        1,
        "--no-nanny",
        "--local-directory",
        tmp_path,
    ]
    with (
        dask("scheduler", "--port", 0, "--scheduler-file", file),
        dask(*worker, "--name", "doomed") as doomed,
        dask(*worker, "--name", "survivor"),
        distributed.Client(scheduler_file=str(file), timeout=120, set_as_default=False) as watcher,
        ThreadPoolExecutor(1) as background,
    ):
        watcher.wait_for_workers(2, timeout=120)
        analysis = background.submit(rig.analyze, trials, quick, scheduler=watcher.scheduler.address)
        while not any(watcher.call_stack().values()) or not any(watcher.processing(["doomed"]).values()):
            assert not analysis.done()
            time.sleep(0.02)
        doomed.kill()
        found = analysis.result(timeout=240)
        assert len(watcher.nthreads()) == 1
    # Not `study`, which may have compiled its kernels: fresh code rounds a little differently from cached.
    local = rig.analyze(trials, quick, workers=2)
    assert not found.left_out and list(found.tables) == list(study.tables)
    for name, table in local.tables.items():
        assert_frame_equal(found.tables[name], table)


def test_a_scheduler_that_is_not_there_is_named(trials, monkeypatch):
    monkeypatch.setattr("rig.analysis.pool.CONNECT_S", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(rig.UserError, match="No Dask scheduler answers"):
            rig.analyze(trials, scheduler=f"tcp://127.0.0.1:{silent.getsockname()[1]}")
