"""Who-appears-when figures on the ChokePoint crowd clip, against its published boxes."""

import csv
import tempfile
from collections import defaultdict
from pathlib import Path

import av
import motmetrics
import numpy as np
from scipy.optimize import linear_sum_assignment

import vfr
from vfr.media import frame_times
from vfr.records import Box

ENROLLED, LEAST_IOU = 15, 0.3


def measure(data: Path, recipe: str, models: Path | None) -> dict[str, str]:
    """Enrol the first 15 people from their `near` clips, and identify the whole clip."""
    video = data / "video" / "crowd" / "crowd.mp4"
    people = sorted((data / "video" / "chokepoint_walk").iterdir())
    with tempfile.TemporaryDirectory() as folder:
        for person in people[:ENROLLED]:
            (Path(folder) / f"{person.name}.mp4").symlink_to((person / "near.mp4").absolute())
        gallery = Path(folder) / "gallery.vfr"
        vfr.enroll(folder, gallery, recipe=recipe, models=models)
        result = vfr.identify(video, gallery)
    enrolled = {person.name for person in people[:ENROLLED]}
    truth = _truth(video.with_name("tracks.csv"))
    near = _near_frames(truth, people)
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    labels = list(result.screen_time)
    boxes = []  # for each true box: its person, whether it is in a near clip, and who covers it
    for frame, time in enumerate(frame_times(video)):
        shown = [each for each in result.appearances if each.start - 1e-3 <= time < each.end - 1e-3]
        faces = truth.get(frame, {})
        overlaps = np.array(
            [[box.iou(each.box_at(time)) for each in shown] for box in faces.values()]
        )
        overlaps = overlaps.reshape(len(faces), len(shown))
        pairs = dict(zip(*linear_sum_assignment(overlaps, maximize=True), strict=True))
        for row, person in enumerate(faces):
            covered = row in pairs and overlaps[row, pairs[row]] >= LEAST_IOU
            boxes.append((person, frame in near[person], shown[pairs[row]] if covered else None))
        # Some visible faces have no published box, so boxes that meet none are left out.
        judged = np.flatnonzero((overlaps >= LEAST_IOU).any(axis=0))
        accumulator.update(
            [int(person[2:]) for person in faces],
            [labels.index(shown[column].label) for column in judged],
            np.where(overlaps >= LEAST_IOU, 1 - overlaps, np.nan)[:, judged],
        )
    named = [(person, each) for person, _, each in boxes if each and each.name]
    followed = defaultdict(list)
    for person, each in named:
        followed[each].append(person)
    owners = {each: max(set(own), key=own.count) for each, own in followed.items()}
    found = {owner for each, owner in owners.items() if each.name == owner}
    idf1 = motmetrics.metrics.create().compute(accumulator, metrics=["idf1"])["idf1"].item()
    return {
        "People named": f"{len(found)}/{len(enrolled)}",
        "Appearances with another's name": str(
            sum(each.name != owner for each, owner in owners.items())
        ),
        **_shares(boxes, ""),
        **_shares([box for box in boxes if not box[1]], ", outside the near clips"),
        "IDF1": f"{idf1:.1%}",
    }


def _shares(boxes: list, where: str) -> dict[str, str]:
    covered = [each is not None for _, _, each in boxes]
    right = [each.name == person for person, _, each in boxes if each and each.name]
    return {
        f"{what}{where}": f"{sum(hits)}/{len(hits)} ({sum(hits) / max(len(hits), 1):.1%})"
        for what, hits in (("Boxes covered", covered), ("Named boxes right", right))
    }


def _truth(path: Path) -> dict[int, dict[str, Box]]:
    frames = defaultdict(dict)
    with path.open(newline="") as stream:
        for row in csv.DictReader(stream):
            if row["is_face"] == "1":
                box = Box(*(float(row[key]) for key in "xywh"))
                frames[int(row["mp4_frame"])][f"id{int(row['id']):02}"] = box
    return frames


def _near_frames(truth: dict[int, dict[str, Box]], people: list[Path]) -> dict[str, list[int]]:
    """A `near` clip is the end of its person's walk, so it is taken as their last boxes."""
    near = defaultdict(list)
    for person in people:
        with av.open(str(person / "near.mp4")) as clip:
            length = clip.streams.video[0].frames
        near[person.name] = sorted(frame for frame in truth if person.name in truth[frame])[
            -length:
        ]
    return near
