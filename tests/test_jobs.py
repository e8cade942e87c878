import os
import shutil
import socket
import subprocess
import sys
from itertools import count, islice
from pathlib import Path

import pytest

from vfr import jobs
from vfr.errors import MediaError, VfrError
from vfr.jobs import in_threads, run_jobs


def test_one_item_is_done_in_this_process():
    assert list(run_jobs(lambda _: os.getpid(), ["only"])) == [("only", os.getpid())]
    assert list(run_jobs(abs, [])) == []


def test_workers_have_one_thread_and_items_are_taken_as_needed():
    def threads(item):
        import cv2

        return item, os.getpid(), cv2.getNumThreads(), os.environ["OPENBLAS_NUM_THREADS"]

    endless = count()
    results = run_jobs(threads, endless)
    for item, (echo, pid, *limits) in islice(results, 10):
        assert (echo, limits) == (item, [1, "1"])
        assert pid != os.getpid()
    results.close()
    assert next(endless) <= 10 + 2 * os.process_cpu_count()


def test_threads_answer_in_order_and_take_items_as_needed():
    endless = count()
    results = in_threads(lambda item: -item, endless)
    assert list(islice(results, 20)) == [-item for item in range(20)]
    results.close()
    assert next(endless) <= 20 + 2 * os.process_cpu_count()


def test_an_error_in_a_job_reaches_the_caller():
    def refuse(item):
        raise MediaError("no good")

    with pytest.raises(MediaError, match="no good"):
        list(run_jobs(refuse, range(2)))


def test_only_the_job_that_kills_its_worker_is_lost():
    def fragile(item):
        return os._exit(1) if item == 1 else -item

    assert dict(run_jobs(fragile, range(3), if_fatal=str)) == {0: 0, 1: "1", 2: -2}


def test_a_missing_dask_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(VfrError, match=r"pip install 'dask\[distributed\]'"):
        list(run_jobs(abs, [1], scheduler="unused"))


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(jobs, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(VfrError, match="no Dask scheduler answers"):
            list(run_jobs(abs, [1], scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}"))


@pytest.mark.parametrize(
    ("file", "old", "new", "is_same"),
    [
        ("records.py", "\n", "\r\n", True),
        ("records.py", '"""', '"""Changed. ', False),
        ("jobs.py", "code_digest", "_unknown_to_early_releases", False),
    ],
)
def test_a_worker_needs_the_same_code_whatever_its_version_says(tmp_path, file, old, new, is_same):
    cloudpickle = pytest.importorskip("cloudpickle")
    unwanted = shutil.ignore_patterns("__pycache__")
    path = shutil.copytree(Path(jobs.__file__).parent, tmp_path / "vfr", ignore=unwanted) / file
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8", newline="")
    worker = sys.executable, "-c", "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"
    job = cloudpickle.dumps(jobs._sealed(lambda: 42))
    answer = subprocess.check_output(worker, input=job, cwd=tmp_path).decode()
    assert ("(None, 42)" if is_same else "has another version of vfr") in answer
