"""Indexing as real processes: killed, interrupted, and on a Dask cluster on loopback."""

import json
import os
import random
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from itertools import count

import psutil
import pytest

import vfr
from tests.archive.conftest import ALICE, BOB, scene
from tests.clips import write_video
from vfr.archive import Index
from vfr.errors import NotFoundError, StoreError, VfrError
from vfr.jobs import run_jobs

pytestmark = pytest.mark.slow


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def answers(index):
    """But for the ids of groups: a group keeps the one under which it was first seen."""
    groups = Index(index.path, index.path.with_name("none.vfr")).unknowns()
    found = [each.to_json() for each in index.search("alice")]
    for each in found:
        each["appearances"] = [own | {"group": None} for own in each["appearances"]]
    return found, [each.to_json()["files"] for each in groups]


def unread(index):
    with suppress(NotFoundError, StoreError):
        return sum(not result.is_whole for result in index.search("bob"))


def is_gone(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    return True


# It stops itself once a file is done, as from outside it could be finished by then.
_STOPPING = """
import os, signal, sys, psutil
from vfr.progress import Meter
from vfr.cli import main

stop = int(sys.argv.pop())
signal.signal(signal.SIGINT, signal.default_int_handler)

def report(meter, path, share):
    if share == 1:
        print(*(child.pid for child in psutil.Process().children()), flush=True)
        os.kill(os.getpid(), stop)

Meter.__call__ = report
main()
"""


def test_indexing_resumes_after_kills_which_leave_no_workers(studio, index):
    resumed = Index("resumed.vfrx")
    command = [sys.executable, "-c", _STOPPING, "index", studio / "footage"]
    for stop, status in ((signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)):
        words = [*command, "--index", resumed.path, f"{stop:d}"]
        done = subprocess.run(words, capture_output=True, timeout=120)
        assert (done.returncode, b"Traceback" in done.stderr) == (status, False)
        workers = done.stdout.split()
        assert len(workers) >= 2
        for worker in workers:
            wait_until(lambda: is_gone(int(worker)))  # noqa: B023
    left = unread(resumed)
    assert sum(result.status == "added" for result in resumed.add(studio / "footage")) == left == 2
    assert answers(resumed) == answers(index)


_WRITER = """
from vfr.archive import Index
from vfr.archive.intake.tracks import reapply
from vfr.store.database import Database
from vfr.store.index import FORMAT

calibrator = Index().gallery.recipe().linker.calibrator
print(flush=True)
while True:
    with Database(Index().path, FORMAT).writing(check=False) as tables:
        for clip in tables.clips():
            reapply(tables, clip, calibrator)
"""


def test_a_kill_in_the_middle_of_a_write_loses_nothing(index):
    before, rng = answers(index), random.Random(0)
    for _ in range(5):
        with subprocess.Popen([sys.executable, "-c", _WRITER], stdout=subprocess.PIPE) as writer:
            writer.stdout.readline()
            time.sleep(rng.uniform(0.02, 0.1))
            writer.kill()
        assert writer.returncode == -signal.SIGKILL
        assert answers(index) == before


@pytest.fixture
def cluster(tmp_path, request):
    """An address, and the processes of its `dask scheduler` and two `dask worker`s.

    The scheduler cannot import vfr, and nor can the workers if the test's parameter says so.
    """
    pytest.importorskip("distributed")
    with ExitStack() as stack:

        def start(*words, has_vfr=False):
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            code = "import runpy, sys;" + "sys.modules['vfr'] = None;" * (not has_vfr)
            code += "runpy.run_module('dask', run_name='__main__')"
            command = [sys.executable, "-c", code, *words, *local]
            process = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        note = tmp_path / "scheduler.json"
        scheduler = start("scheduler", "--port", "0", "--scheduler-file", note)
        wait_until(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        alone = "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path
        has_vfr = getattr(request, "param", True)
        yield (
            address,
            scheduler,
            [start("worker", address, *alone, has_vfr=has_vfr) for _ in range(2)],
        )


@pytest.mark.parametrize("cluster", [False], indirect=True)
def test_a_worker_without_vfr_is_named(studio, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("vfr.jobs._CONNECT_SECONDS", 120)
    index = Index(tmp_path / "i.vfrx", studio / "gallery.vfr")
    with pytest.raises(VfrError, match=r"worker on .* cannot import vfr"):
        index.add(studio / "footage", scheduler=cluster[0])


def test_a_cluster_on_another_python_is_named(studio, cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("vfr.jobs._CONNECT_SECONDS", 120)
    monkeypatch.setattr("platform.python_version_tuple", lambda: ("3", "99", "0"))
    index = Index(tmp_path / "i.vfrx", studio / "gallery.vfr")
    with pytest.raises(VfrError, match=r"runs on Python 3\.\d+; start it on 3\.99"):
        index.add(studio / "footage", scheduler=cluster[0])


def test_a_cluster_gives_the_local_results_also_when_a_worker_is_killed(
    studio, cluster, tmp_path, monkeypatch
):
    from distributed import Client

    address, scheduler, workers = cluster
    local, whole, broken = (
        Index(path, studio / "gallery.vfr")
        for path in (studio / "index.vfrx", tmp_path / "whole.vfrx", tmp_path / "broken.vfrx")
    )
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        whole.add(studio / "footage", scheduler=address)
        finished = count()

        def kill_a_busy_worker(_, share):
            if share and next(finished) == 0:
                busy = [worker for worker, jobs in client.processing().items() if jobs]
                pid = client.run(os.getpid, workers=busy[:1])[busy[0]]
                next(worker for worker in workers if worker.pid == pid).kill()

        broken.add(studio / "footage", scheduler=address, progress=kill_a_busy_worker)
        assert len(client.nthreads()) == 1
    assert answers(whole) == answers(broken) == answers(local)
    monkeypatch.setattr("vfr.pipeline.pieces._SHORTEST_SECONDS", 1)
    clip = write_video(tmp_path / "long.mp4", scene(ALICE, 2) + scene(BOB, 2), options={"g": "25"})
    here, there = (vfr.identify(clip, local.gallery, scheduler=each) for each in (None, address))
    whole.add(clip, scheduler=address)
    for found in (here, there, *whole.search(within=clip)):
        assert [each.name for each in found.appearances] == ["alice", "bob"]
    assert here.to_json()["shots"] == there.to_json()["shots"]

    monkeypatch.setattr("vfr.jobs._CONNECT_SECONDS", 2)
    with pytest.raises(VfrError, match="lost the Dask scheduler"):
        for _ in run_jobs(time.sleep, [0.1] * 100, scheduler=address):
            scheduler.kill()
