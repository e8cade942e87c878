"""CMU MoBo (Gross and Shi, 2001): 25 people in four walks on a treadmill, less one."""

from functools import partial
from pathlib import Path

import numpy as np

from vfr.errors import require
from vfr.evaluation.data import Dataset, Item, Split
from vfr.evaluation.loaders.arrays import read_cells
from vfr.evaluation.loaders.layout import LayoutError, folders_in, listed, squeezed
from vfr.evaluation.published import PAPER_SCORERS
from vfr.gallery.recipe import RECIPES
from vfr.media import media_files
from vfr.pipeline.chain import examine
from vfr.vectors import evenly
from vfr.wording import some

WALKS = ("slowWalk", "fastWalk", "incline", "ball")
_SEQUENCES, _REGROUPINGS = 99, 2
_WALKS_GLANCED_AT, _FRAMES_GLANCED_AT = 4, 3
_EXPECTED = f"moboJpg/SUBJECT/{'|'.join(WALKS)}/CAMERA/*.jpg, or MOBO.mat"

Walk = tuple[str, int]  # a person, and a place in WALKS


def load_mobo(path: Path, camera: str | None = None) -> Dataset:
    """Without a `camera`, the one that sees most of the faces from the front is taken."""
    notes = []
    if path.is_dir():
        cameras = _cameras(path)
        if camera is None:
            camera = _frontal(cameras)
            notes.append(f"Camera {camera} shows the most frontal faces; `camera` takes another.")
        require(camera in cameras, f"there is no camera {camera!r}; choose from {some(cameras)}")
        walks = {key: Item(str(clip), key[0], clip) for key, clip in cameras[camera].items()}
    else:
        require(camera is None, "a .mat file has no cameras to choose from")
        cells = read_cells(path, "MOBO{25,4}", lambda shape: shape[1:] == (len(WALKS),))
        walks = {
            (f"{row + 1:02}", walk): Item(f"{row + 1:02}/{walk + 1}", f"{row + 1:02}", cell)
            for (row, walk), cell in np.ndenumerate(cells)
            if cell is not None
        }
    if len(walks) != _SEQUENCES:
        notes.append(f"This has {len(walks)} sequences, where the whole of MoBo has {_SEQUENCES}.")
    return Dataset(
        "CMU MoBo",
        list(walks.values()),
        column_major=True,
        notes=tuple(notes),
        splits=partial(_twelve_trials, list(walks)),
        recipe="paper-mobo",
        scorers=PAPER_SCORERS,
    )


def _twelve_trials(walks: list[Walk], rng: np.random.Generator) -> list[Split]:
    """Each walk in turn is the gallery; then twice more, with each person's walks shuffled.

    Whoever lacks the walk whose turn it is enrols another, so that every trial has everybody.
    """
    people: dict[str, dict[int, int]] = {}
    for place, (person, walk) in enumerate(walks):
        people.setdefault(person, {})[walk] = place
    splits = []
    for regrouping in range(1 + _REGROUPINGS):
        orders = [
            rng.permutation(len(WALKS)) if regrouping else np.arange(len(WALKS)) for _ in people
        ]
        for turn in range(len(WALKS)):
            gallery = [
                next(own[walk] for walk in np.roll(order, -turn).tolist() if walk in own)
                for own, order in zip(people.values(), orders, strict=True)
            ]
            probes = (place for place in range(len(walks)) if place not in gallery)
            splits.append(Split("", tuple(gallery), tuple(probes)))
    return splits


def _cameras(root: Path) -> dict[str, dict[Walk, Path]]:
    cameras: dict[str, dict[Walk, Path]] = {}
    for subject in folders_in(folders_in(root).get("mobojpg", root)).values():
        walks = folders_in(subject)
        for walk, name in enumerate(map(squeezed, WALKS)):
            for clip in folders_in(walks[name]).values() if name in walks else ():
                if squeezed(clip.name) != "bgimage" and media_files(clip):
                    cameras.setdefault(clip.name, {})[subject.name, walk] = clip
    if not cameras:
        raise LayoutError(root, _EXPECTED, listed(root))
    return cameras


def _frontal(cameras: dict[str, dict[Walk, Path]]) -> str:
    def faces_seen(camera: str) -> float:
        clips = list(cameras[camera].values())
        sides = []
        for clip in evenly(len(clips), _WALKS_GLANCED_AT):
            frames = media_files(clips[clip])
            for frame in evenly(len(frames), _FRAMES_GLANCED_AT):
                tracks = examine(frames[frame], RECIPES["classic"].front_end).tracks
                sides.append(max((track.face_size for track in tracks if track.is_face), default=0))
        return float(np.mean(sides))

    return max(cameras, key=faces_seen)
