"""Running a generator ahead of its consumer."""

from collections import deque
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor


def read_ahead[T](items: Generator[T], depth: int = 8) -> Generator[T]:
    """`items`, made in another thread at most `depth` early. Its exceptions are raised here.

    The thread never waits on the consumer, so an abandoned reader cannot block the exit.
    """
    worker = ThreadPoolExecutor(1, thread_name_prefix="vfr-reader")
    try:
        queue = deque(worker.submit(next, items, None) for _ in range(depth))
        while (item := queue.popleft().result()) is not None:
            queue.append(worker.submit(next, items, None))
            yield item
    finally:
        worker.shutdown(cancel_futures=True)
        items.close()
