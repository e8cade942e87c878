"""Pointing'04 by its labelled poses: harder splits of it, and whether local models follow pose."""

import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from measuring.bench import Bench, table
from vfr.demo import write_clip
from vfr.gallery.enrolment import face_sets, main_subject
from vfr.gallery.recipe import RECIPES, Recipe
from vfr.jobs import in_threads
from vfr.media import frame_times, open_clip


def poses_of(folder: Path) -> dict[Path, np.ndarray]:
    """For each clip, the tilt and pan of each frame."""
    poses = defaultdict(list)
    with (folder / "frames.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            poses[folder / row["clip"]].append((int(row["tilt"]), int(row["pan"])))
    return {clip: np.array(own) for clip, own in poses.items()}


def write_splits(folder: Path, scratch: Path, size: tuple[int, int]) -> None:
    """Two folders of small clips, each with `enrol*` from series 1 and probes from series 2.

    `tilts` enrols the level sweep and probes with each other one. `glances` enrols every pose and
    probes with three neighbouring ones at a time.
    """
    for clip, poses in poses_of(folder).items():
        frames = [frame.image for frame in open_clip(clip).frames()]
        frames = np.stack([cv2.resize(each, size, interpolation=cv2.INTER_AREA) for each in frames])
        tilts, pans = poses.T
        if clip.stem == "series1":
            parts = {"tilts/enrol": tilts == 0, "glances/enrol": tilts <= 90}
        else:
            parts = {f"tilts/tilt{tilt:+}": tilts == tilt for tilt in (-60, -30, -15, 15, 30, 60)}
            parts |= {
                f"glances/tilt{tilt:+}pan{pan:+}": (tilts == tilt) & (abs(pans - pan) <= 15)
                for tilt in (-30, -15, 0, 15, 30)
                for pan in (-45, 0, 45)
            }
        for name, chosen in parts.items():
            split, stem = name.split("/")
            # A pose lasts three frames, so that the codec and the tracker meet a video.
            path = scratch / split / clip.parent.name / f"{stem}.mp4"
            write_clip(path, list(frames[chosen].repeat(3, axis=0)))


def section(bench: Bench) -> str:
    rows = []
    for name, recipe in RECIPES.items():
        count, found, shuffled = follows_pose(
            bench.data / "video" / "pointing04", recipe.customised(models=bench.models)
        )
        rows.append([name, f"{count:.1f}", f"{found:.0%}", f"{shuffled:.0%}"])
    return table(["Recipe", "Local models a sweep", "Pose explained", "By chance"], rows)


def follows_pose(folder: Path, recipe: Recipe, people: int = 15) -> tuple[float, float, float]:
    """Means over first series: their clusters, and the share of pose variance between those.

    The last is that share when the same clusters' frames are shuffled.
    """
    poses = {clip: own for clip, own in poses_of(folder).items() if clip.stem == "series1"}
    clips, rng, figures = list(poses)[:people], np.random.default_rng(0), []
    subjects = list(in_threads(lambda clip: main_subject(clip, recipe), clips))
    sets = face_sets({place: [each.vectors] for place, each in enumerate(subjects)})
    shared = recipe.scorer.fit_shared(sets)
    for clip, subject, own in zip(clips, subjects, sets, strict=True):
        labels = recipe.scorer.cluster(shared.plda, own.vectors)
        times = np.array([each.time for each in subject.snapshots])
        angles = poses[clip][np.searchsorted(frame_times(clip), times - 1e-3)]
        chance = np.mean([_explained(angles, rng.permutation(labels)) for _ in range(50)])
        figures.append((labels.max() + 1, _explained(angles, labels), chance))
    return tuple(np.mean(figures, axis=0))


def _explained(angles: np.ndarray, labels: np.ndarray) -> float:
    groups = (angles[labels == label] for label in set(labels))
    return 1 - sum(len(own) * own.var(axis=0).sum() for own in groups) / (
        len(angles) * angles.var(axis=0).sum()
    )
