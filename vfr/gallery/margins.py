"""A crop has a margin, in which other people may show: where they are, and how they are hidden."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from vfr.pipeline.crop import from_snapshot, to_snapshot
from vfr.records import Box, Face, Snapshot, Track, boxes_at
from vfr.store.gallery import Bystander

UNSEEN = 0.5  # seconds for which a face may be in view before it is found, or after it is lost
_PORTRAIT = 1.45  # its side, in faces: room for a whole head
_SAME_FACE, _GREY = 0.5, 128  # an overlap of boxes, and a level


def bystanders(
    crops: Mapping[Track, Iterable[Snapshot]], tracks: Sequence[Track]
) -> tuple[Bystander, ...]:
    """Where any of a clip's `tracks` reach into these crops, apart from their own faces."""
    found = set()
    for track, crop in ((track, crop) for track, own in crops.items() for crop in own):
        own = Box(*boxes_at(track.trajectory, crop.time).tolist())
        for other in tracks:
            is_then = other.start - UNSEEN <= crop.time <= other.last_seen + UNSEEN
            if is_then and other.shot == track.shot:
                box = Box(*boxes_at(other.trajectory, crop.time).tolist())
                if own.is_near(box) and own.iou(box) < _SAME_FACE:
                    place = *np.subtract(box.centre, own.centre), max(box.width, box.height)
                    found.add((crop.time, *(round(float(each / own.side), 2) for each in place)))
    return tuple(sorted(found))


def without_bystanders(snapshot: Snapshot, others: Sequence[Bystander] | None) -> Snapshot:
    """Their heads turn grey, or the whole margin if it is not known where they are."""
    own = snapshot.face.box
    (x, y), side = own.centre, own.side
    heads = [
        Box.around((x + right * side, y + down * side), _PORTRAIT * size * side)
        for time, right, down, size in others or ()
        if time == snapshot.time
    ]
    if others is not None and not heads:
        return snapshot
    crop = from_snapshot(snapshot)
    image = crop.image.copy()
    for part in list(map(_pixels, heads)) or [np.s_[:, :]]:
        image[part] = _GREY
    image[_pixels(own)] = crop.image[_pixels(own)]
    return to_snapshot(replace(crop, image=image), snapshot.time)


def portrait_without_margin(portrait: bytes, shape: float) -> bytes:
    """`shape` is the face's width over its height."""
    if not portrait:
        return portrait
    side = len(from_snapshot(Snapshot(portrait, Face(Box(0, 0, 1, 1)), 0)).image)
    width, height = (side / _PORTRAIT * shape**power for power in (0.5, -0.5))
    box = Box((side - width) / 2, (side - height) / 2, width, height)
    return without_bystanders(Snapshot(portrait, Face(box), 0), None).jpeg


def _pixels(box: Box) -> tuple[slice, slice]:
    edges = box.x, box.y, box.x + box.width, box.y + box.height
    left, top, right, bottom = (max(round(each), 0) for each in edges)
    return slice(top, bottom), slice(left, right)
