"""What every part of one evaluation shares."""

import hashlib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from vfr.errors import MediaError
from vfr.evaluation.cache import Cache, digest
from vfr.evaluation.data import Dataset, Item
from vfr.jobs import run_jobs
from vfr.media import fingerprint
from vfr.progress import Progress, announced


@dataclass
class Context:
    dataset: Dataset
    cache: Cache
    scheduler: str | None
    progress: Progress
    seed: int
    notes: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)  # by item, why it was not read whole

    @cached_property
    def fingerprints(self) -> list[str]:
        return list(map(_fingerprint, self.dataset.items))

    def compute[Result](
        self,
        kind: type[Result],
        jobs: Mapping[str, Callable[[], Callable[[], Result]]],
        uncached: Collection[str] = (),
    ) -> dict[str, Result]:
        """By key, the cached result or else that of the job that is made for it.

        Each is cached as soon as it is done, unless it is `uncached` or `unreadable`.
        """
        found = {
            key: own for key in jobs if key not in uncached and (own := self.cache.get(kind, key))
        }
        waiting = announced([Path(key) for key in jobs if key not in found], self.progress)
        for (path, _), result in run_jobs(
            _run,
            ((path, jobs[path.name]()) for path in waiting),
            scheduler=self.scheduler,
            waiting=lambda job: self.progress(job[0], 0),
        ):
            found[path.name] = result
            if not (path.name in uncached or getattr(result, "unreadable", False)):
                self.cache.put(path.name, result)
            self.progress(path, 1)
        return found


def _run(job: tuple[Path, Callable[[], Any]]) -> Any:
    return job[1]()


def _fingerprint(item: Item) -> str:
    if not isinstance(item.content, Path):
        data = np.ascontiguousarray(item.content)
        return digest(data.dtype, data.shape, hashlib.sha256(data.data).hexdigest())
    try:
        return fingerprint(item.content)
    except MediaError:
        return digest("unreadable", item.name)  # reading it will say why
