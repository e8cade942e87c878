"""The crop stage: cut a face out with a margin, and judge how good a picture of it that is."""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from vfr.detectors import Detector
from vfr.errors import StoreError
from vfr.features.templates import turn
from vfr.opencv import cut_square
from vfr.records import MIRRORED, Box, Crop, Detection, Face, Frame, Image, Snapshot
from vfr.vectors import unit

# Room round the face for any other detector's box or any embedder's template.
_MARGIN = 2.0
_LARGEST_FACE = 128
_FULL_SIZE = 64  # pixels, from which more add little
_UPRIGHT = 5.0  # degrees


def cut_out(image: Image, face: Face) -> Crop:
    """The face and its surroundings, never enlarged."""
    x, y, span, _ = (round(value) for value in Box.around(face.box.centre, _MARGIN * face.box.side))
    size = min(span, round(_MARGIN * _LARGEST_FACE))
    scale = size / span
    picture = cut_square(image, Box(x, y, span, span), size)
    return Crop(picture, face.mapped(scale, (-x * scale, -y * scale)))


def measured(crop: Crop, detector: Detector, *, twice: bool = False) -> Crop | None:
    """The crop with its face placed exactly by `detector`, if that sees one.

    With `twice` its mirror image is measured too, which halves the landmarks' error variance.
    """
    if (face := detector.measure(crop.image, crop.face.box)) is None:
        return None
    if face.landmarks is None:
        return Crop(crop.image, face)
    # Landmarks turn about half as far as a tilted head does, so it is turned while that helps.
    angle = 0.0
    for _ in range(3):
        if abs(roll := _roll(face) - angle) < _UPRIGHT:
            break
        again = _measured_turned(Crop(crop.image, face), detector, angle + 2 * roll)
        if again is None or again.score <= face.score:
            break
        face, angle = again, angle + 2 * roll
    if twice and (other := _measured_turned(Crop(crop.image, face), detector, angle, mirror=True)):
        face = replace(face, landmarks=np.array([face.landmarks, other.landmarks]).mean(axis=0))
    return Crop(crop.image, face)


def _measured_turned(
    crop: Crop, detector: Detector, angle: float, *, mirror: bool = False
) -> Face | None:
    """The face as found in a turned copy, with its landmarks carried back."""
    box, size = crop.face.box, crop.image.shape[1::-1]
    warp = cv2.getRotationMatrix2D(box.centre, angle, 1)
    if mirror:
        warp[0] = np.array([0, 0, 2 * box.centre[0]]) - warp[0]
    turned = cv2.warpAffine(crop.image, warp, size, borderMode=cv2.BORDER_REPLICATE)
    if (face := detector.measure(turned, box)) is None or face.landmarks is None:
        return None
    points = cv2.transform(face.landmarks[None], cv2.invertAffineTransform(warp))[0]
    return Face(box, face.score, points[MIRRORED] if mirror else points)


def _roll(face: Face) -> float:
    """Degrees clockwise, by the line from mouth to eyes."""
    points = np.asarray(face.landmarks)
    x, y = points[:2].mean(axis=0) - points[3:].mean(axis=0)
    return math.degrees(math.atan2(x, -y))


def to_snapshot(crop: Crop, time: float) -> Snapshot:
    _, jpeg = cv2.imencode(".jpg", crop.image, [cv2.IMWRITE_JPEG_QUALITY, 95])
    return Snapshot(jpeg.tobytes(), crop.face, time)


def from_snapshot(snapshot: Snapshot) -> Crop:
    image = cv2.imdecode(np.frombuffer(snapshot.jpeg, np.uint8), cv2.IMREAD_COLOR)
    if image is None:
        raise StoreError("a stored crop is not a JPEG picture; restore the file from a backup")
    return Crop(image, snapshot.face)


def placed(snapshots: Iterable[Snapshot], detector: Detector) -> tuple[Snapshot, ...]:
    """Those in which `detector` sees the face, with it placed as that detector would."""
    crops = ((each, measured(from_snapshot(each), detector)) for each in snapshots)
    return tuple(replace(each, face=crop.face) for each, crop in crops if crop)


def quality(face: Face) -> float:
    """From 0 to 1, higher for a well scored, large and frontal face."""
    size = min(face.box.side / _FULL_SIZE, 1)
    if face.landmarks is None:
        return face.score * size
    return face.score**4 * size * (0.05 + 0.95 * math.exp(-((turn(face) / 0.4) ** 2)))


def glimpsed(frame: Frame, face: Face) -> Detection:
    square = cut_square(frame.image, Box.around(face.box.centre, face.box.side), 10)
    pixels = square.sum(axis=2).ravel()
    return Detection(frame, face, unit(pixels - pixels.mean()))


def portrait(crop: Crop) -> bytes:
    """A small JPEG to show people."""
    box = crop.face.box
    picture = cut_square(crop.image, Box.around(box.centre, 1.45 * box.side), 96)
    return cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 85])[1].tobytes()
