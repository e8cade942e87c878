"""Spread work over threads, this machine's cores or a Dask cluster."""

import hashlib
import os
import platform
import signal
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent import futures
from contextlib import closing, contextmanager, suppress
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any, NoReturn

from vfr.errors import VfrError

# Decoding, OpenCV and the networks all let go of the GIL, but the Python between them does not.
_MOST_THREADS = 4
# Enough that no worker waits for its next job, and few enough that results do not pile up.
_JOBS_A_WORKER = 2
_CONNECT_SECONDS, _POLL_SECONDS = 10, 0.1
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def cores() -> int:
    """That this process may use."""
    return os.process_cpu_count() or 1


def needs_processes() -> bool:
    """Whether threads would leave cores idle."""
    return cores() > _MOST_THREADS


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """The results in order, working only a little ahead of the consumer."""
    threads = min(cores(), _MOST_THREADS)
    pool = futures.ThreadPoolExecutor(threads)
    try:
        yield from pool.map(work, items, buffersize=_JOBS_A_WORKER * threads)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _give_up(item: object) -> NoReturn:
    raise VfrError("a worker died each time that it tried one job; it may be out of memory")


def run_jobs[Item, Result](
    work: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    scheduler: str | None = None,
    threads: bool = False,
    if_fatal: Callable[[Item], Result] = _give_up,
    waiting: Callable[[Item], None] = lambda _: None,
    alone: Callable[[Item], Result] | None = None,
) -> Generator[tuple[Item, Result]]:
    """Each item with its result, as they complete. An exception in `work` ends them all.

    Unless they run in `threads`, both go to other processes, so they should be small: paths and a
    recipe. A job whose worker dies is tried again,
    and if it is what kills them, `if_fatal` gives its result. `waiting` is
    called again and again with an item in hand, and may raise to stop them all. A single item is
    done in this thread, by `alone` if that is given.
    """
    items = iter(items)
    first = list(islice(items, 2))
    if not first or (len(first) == 1 and scheduler is None):
        yield from ((item, (alone or work)(item)) for item in first)
        return
    items = chain(first, items)
    pool = _Cluster(scheduler) if scheduler else _Threads() if threads else _Cores()
    with closing(pool):
        pending: dict[Any, Item] = {}
        has_news = threading.Event()
        while True:
            for item in islice(items, max(_JOBS_A_WORKER * pool.size() - len(pending), 0)):
                pending[future := pool.submit(partial(work, item))] = item
                future.add_done_callback(lambda _: has_news.set())
            if not pending:
                return
            while not (finished := [future for future in pending if future.done()]):
                waiting(next(iter(pending.values())))
                has_news.wait(_POLL_SECONDS)
                has_news.clear()
            for future in finished:
                item = pending.pop(future)
                yield item, pool.result(future, partial(work, item), partial(if_fatal, item))


class _Threads:
    """They start at once, and share the networks."""

    def __init__(self) -> None:
        self._executor = futures.ThreadPoolExecutor(self.size())

    def size(self) -> int:
        return min(cores(), _MOST_THREADS)

    def submit(self, job: Callable[[], Any]) -> Any:
        return self._executor.submit(job)

    def result(self, future: Any, job: Callable[[], Any], if_fatal: Callable[[], Any]) -> Any:
        return future.result()

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


class _Cores:
    """Loky's processes do not import the caller's script, so that needs no main guard."""

    def __init__(self, size: int | None = None) -> None:
        from joblib.externals import loky

        self._loky, self._size = loky, size or loky.cpu_count()
        self._lifeline = loky.backend.get_context().Pipe(duplex=False)
        self._executor = self._start()

    def size(self) -> int:
        return self._size

    def submit(self, job: Callable[[], Any]) -> Any:
        try:
            return self._executor.submit(job)
        except self._loky.BrokenProcessPool:
            self._executor = self._start()
            return self._executor.submit(job)

    def result(self, future: Any, job: Callable[[], Any], if_fatal: Callable[[], Any]) -> Any:
        with suppress(self._loky.BrokenProcessPool):
            return future.result()
        # One death fails every job in flight. Only alone does a job show that it is the cause.
        with closing(_Cores(1)) as alone, suppress(self._loky.BrokenProcessPool):
            return alone.submit(job).result()
        return if_fatal()

    def close(self) -> None:
        self._executor.shutdown(kill_workers=True)
        for end in self._lifeline:
            end.close()

    def _start(self) -> Any:
        # The pool replaces a worker whose memory has grown, which loses no job.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        return self._loky.ProcessPoolExecutor(
            self._size, initializer=_die_with_parent, initargs=self._lifeline[:1], env=_ONE_THREAD
        )


def _die_with_parent(lifeline: Any) -> None:
    """The pipe closes however the parent ends. Ctrl-C is the parent's to report."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


class _Cluster:
    """The scheduler itself gives a dead worker's jobs to the others."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise VfrError(
                "`scheduler` needs Dask; run: pip install 'dask[distributed]'"
            ) from error
        self._dask, self._address = distributed, address
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise VfrError(
                f"no Dask scheduler answers at {address}; start one with 'dask scheduler'"
            ) from error
        try:
            self._client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError as error:
            self.close()
            raise VfrError(
                f"the scheduler has no workers; start some with 'dask worker {address}'"
            ) from error
        self._check_pythons()

    def _check_pythons(self) -> None:
        """A job travels as bytecode, which crashes any other minor version of Python."""
        with self._in_touch():
            versions: Any = self._client.get_versions()
        hosts = {self._address: versions["scheduler"], **versions["workers"]}
        ours = ".".join(platform.python_version_tuple()[:2])
        for address, own in hosts.items():
            if (theirs := ".".join(own["host"]["python"].split(".")[:2])) != ours:
                self.close()
                raise VfrError(f"Dask at {address} runs on Python {theirs}; start it on {ours}")

    def size(self) -> int:
        with self._in_touch():
            return max(sum(self._client.nthreads().values()), 1)

    def submit(self, job: Callable[[], Any]) -> Any:
        with self._in_touch():
            return self._client.submit(_sealed(job), pure=False)

    def result(self, future: Any, job: Callable[[], Any], if_fatal: Callable[[], Any]) -> Any:
        with self._in_touch(), suppress(self._dask.KilledWorker):
            problem, result = future.result()
            if problem:
                advice = "install this very vfr there, with its extra [cluster], and start it again"
                raise VfrError(f"{problem}; {advice}")
            return result
        return if_fatal()

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        """Dask tells of a lost scheduler by these exceptions, and later by any and its status."""
        try:
            yield
        except Exception as error:
            lost = futures.CancelledError, self._dask.comm.core.CommClosedError
            if self._client.status == "running" and not isinstance(error, lost):
                raise
            raise VfrError(f"lost the Dask scheduler at {self._address}; run this again") from error

    def close(self) -> None:
        self._client.close()


@cache
def code_digest() -> str:
    """Tells any two states of vfr apart, which a version number does not.

    It is kept, because a process goes on with the code that it has loaded after an upgrade.
    """
    root = Path(__file__).parent
    files = (path for pattern in ("*.py", "*.json") for path in root.rglob(pattern))
    # As text, so that the line ends of a checkout on Windows make no difference.
    texts = sorted(path.read_text("utf-8") for path in files)
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


def _sealed(job: Callable[[], Any]) -> Callable[[], tuple[str | None, Any]]:
    """The job as a function that unpacks without vfr, and which gives a problem or a result.

    Dask fails obscurely, or waits for ever, where it cannot import what a job refers to.
    """
    from cloudpickle import dumps, loads

    packed, ours = dumps(job), code_digest()

    def unseal() -> tuple[str | None, Any]:
        worker = f"the Dask worker on {platform.node()}"
        try:
            from vfr import jobs  # the worker's own, which in an early release has no digest

            if not hasattr(jobs, "code_digest") or jobs.code_digest() != ours:
                return f"{worker} has another version of vfr", None
            return None, loads(packed)()
        except ImportError as error:
            return f"{worker} cannot import {error.name}", None

    return unseal
