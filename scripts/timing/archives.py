"""Indexes of any size, filled with synthetic strangers."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from vfr.archive import Index
from vfr.archive.correcting.history import editing
from vfr.archive.intake.tracks import store_people
from vfr.records import ClipInfo, Template
from vfr.store.corrections import Statement
from vfr.store.index import Kept
from vfr.vectors import unit

_TRACKS_OF_A_FILE = 100


def add_strangers(index: Index, tracks: int, people: int) -> None:
    """They have the mean and covariance of the index's groups, shrunk as its few call for.

    No two of a file's tracks are linked, which is the slowest case. They have no crops.
    """
    rng, calibrator = np.random.default_rng(0), index.file.refreshed().linker.calibrator
    with index.file.database.writing() as tables:
        keys = tables.sample(10_000)
        real = unit(np.array([each.mean for each in tables.templates(keys)]))
        centre, model = real.mean(axis=0), tables.cover(tables.group(keys[0]))
        trust = len(real) / (len(real) + len(centre)) if len(real) > len(centre) else 0
        spread = (real - centre) * np.sqrt(trust / len(real))
        noise = real.std(axis=0) * np.sqrt(1 - trust)

        def varied(seed: int) -> np.ndarray:
            own = np.random.default_rng(seed)
            return own.normal(size=len(real)) @ spread + noise * own.normal(size=len(centre))

        def face(number: int) -> Kept:
            person = rng.integers(people) if people < tracks else number
            template = unit(centre + varied(person) + 0.5 * varied(people + number))
            trajectory = model.trajectory + np.array(
                [10 * (number % _TRACKS_OF_A_FILE), 0, 0, 0, 0]
            )
            times = {"trajectory": trajectory, "end": trajectory[-1, 0] + 1}
            return {replace(model, template=Template.of(template, model.weight), **times): ()}

        info = ClipInfo(False, (320, 240), 1000.0, frame_rate="25/1")
        for first in range(0, tracks, _TRACKS_OF_A_FILE):
            clip = tables.set_clip(hashlib.sha256(b"%d" % first).hexdigest(), 0, info)
            tables.set_file(Path(f"/synthetic/{first}.mp4"), clip)
            store_people(
                tables, clip, map(face, range(first, first + _TRACKS_OF_A_FILE)), calibrator
            )


def add_corrections(index: Index, confirmed: int, others: int) -> None:
    """Each is of a whole group: the largest are confirmed, and others rejected or ignored."""
    rng = np.random.default_rng(0)
    with editing(index.file) as history:
        tables, people = history.tables, list(map(history.keys_of, index.gallery.names()))
        groups = [each.key for each in tables.groups()]
        for number in range(confirmed + others):
            person = people[number % len(people)]
            if number < confirmed:
                group, said = groups[number], Statement("is", person)
            else:
                group = groups[rng.integers(confirmed, len(groups))]
                said = Statement("is not", person) if number % 3 else Statement("ignored")
            history.record(said, tables.members("grp", group))
