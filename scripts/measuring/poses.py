"""Pointing'04 by its labelled poses: harder splits of it, and whether local models follow pose."""

import csv
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from vfr.demo import write_clip
from vfr.media import open_clip

# Faces are then about 35 pixels wide.
_SMALL = (128, 96)


def poses_of(folder: Path) -> dict[Path, np.ndarray]:
    """For each clip, the tilt and pan of each frame."""
    poses = defaultdict(list)
    with (folder / "frames.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            poses[folder / row["clip"]].append((int(row["tilt"]), int(row["pan"])))
    return {clip: np.array(own) for clip, own in poses.items()}


def write_splits(folder: Path, scratch: Path) -> None:
    """Two folders of small clips, each with `enrol*` from series 1 and probes from series 2.

    `tilts` enrols the level sweep and probes with each other one. `glances` enrols every pose and
    probes with three neighbouring ones at a time.
    """
    for clip, poses in poses_of(folder).items():
        frames = [frame.image for frame in open_clip(clip).frames()]
        frames = np.stack(
            [cv2.resize(each, _SMALL, interpolation=cv2.INTER_AREA) for each in frames]
        )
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
