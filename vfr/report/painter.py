"""Boxes and names on a result's frames."""

from functools import lru_cache

import cv2
import numpy as np

from vfr.records import Box, Frame, Image
from vfr.report.lettering import lettering
from vfr.report.subjects import INCOMPLETE, InView, subjects_of
from vfr.results import Identification

_LONGEST_LABEL = 40
_INK = (24, 20, 18)
_WARNING = "#ffc473"


class Painter:
    """Takes a probe's frames in order."""

    def __init__(self, result: Identification) -> None:
        self._in_view = InView(subjects_of(result))
        self._is_whole = result.is_whole

    def paint(self, frame: Frame) -> Image:
        image = frame.image.copy()
        size = max(11, round(max(image.shape[:2]) / 56))
        faces = [
            (subject, Box(*(value / frame.zoom for value in appearance.box_at(frame.time))))
            for subject, appearance in self._in_view.at(frame.time)
        ]
        line = max(2, round(size / 9))
        for subject, box in faces:
            x, y, width, height = map(round, box)
            cv2.rectangle(image, (x, y), (x + width, y + height), _bgr(subject.colour), line)
        # Labels go over every box, and names over strangers' labels.
        for subject, box in sorted(faces, key=lambda face: face[0].name is not None):
            tag = _tag(subject.label, subject.colour, size)
            top = box.y - len(tag) if box.y >= len(tag) else box.y + box.height
            _paste(image, tag, round(box.x) - (line + 1) // 2, round(top))
        if not self._is_whole:
            _paste(image, _tag(INCOMPLETE, _WARNING, size), 0, len(image))
        return image


@lru_cache(maxsize=256)
def _tag(label: str, colour: str, size: int) -> Image:
    text = label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"
    ink = np.pad(lettering(text, size), ((0, 0), (size // 4, size // 4)))[..., None] / 255
    return (ink * _INK + (1 - ink) * _bgr(colour)).round().astype(np.uint8)


def _paste(image: Image, tag: Image, x: int, y: int) -> None:
    """As near to (x, y) as the picture's edges allow."""
    tag = tag[: image.shape[0], : image.shape[1]]
    height, width = tag.shape[:2]
    x, y = np.clip((x, y), 0, (image.shape[1] - width, image.shape[0] - height))
    image[y : y + height, x : x + width] = tag


def _bgr(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour[1:]))[::-1]
