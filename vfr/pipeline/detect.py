"""The detect stage: look closely where faces were, and scan only now and then for new ones."""

import math
from collections import deque
from collections.abc import Sequence

import cv2
import numpy as np

from vfr.detectors import Detector, distinct
from vfr.records import Box, Face, Frame, Image

# Scans this far apart, on frames at most 0.2 s apart, meet every appearance of half a second.
_SCAN_SECONDS = 0.3
# Smaller pictures are scanned more often, for the same cost.
_SCAN_PIXELS = 640 * 480
# A scan covers only what changed, except this often.
_FULL_SCAN_SECONDS = 5.0
_CHANGED_GREY_LEVELS = 8
_CHANGED_SHARE_OF_FACE = 0.4


class Finder:
    def __init__(self, detector: Detector, *, stills: bool, exhaustive: bool) -> None:
        self._detector = detector
        self._stills = stills
        self._exhaustive = exhaustive or stills
        self._recent: deque[tuple[Frame, list[Face]]] = deque(maxlen=8)
        self._scanned: Image = np.empty((0, 0))  # the thumbnail, each part as last scanned
        self._last_scan = self._last_full_scan = -math.inf

    def new_shot(self) -> None:
        self._recent.clear()
        self._last_scan = self._last_full_scan = -math.inf

    def step(self, frame: Frame, thumbnail: Image, expected: Sequence[Box]) -> list[Face]:
        """The faces in `frame`, given where the tracked ones should be."""
        image = frame.image
        faces = distinct(face for box in expected for face in self._detector.near(image, box))
        height, width = image.shape[:2]
        pause = 0 if self._exhaustive else _SCAN_SECONDS * min(height * width / _SCAN_PIXELS, 1)
        if frame.time - self._last_scan >= pause - 1e-6:
            self._last_scan = frame.time
            for rough in self._scan(frame, thumbnail, faces):
                if not any(rough.box.iou(face.box) > 0.3 for face in faces):
                    found = [rough] if self._exhaustive else self._detector.near(image, rough.box)
                    faces = distinct(faces + found)
        while self._recent and frame.time - self._recent[0][0].time > 2 * _SCAN_SECONDS:
            self._recent.popleft()
        self._recent.append((frame, faces))
        return faces

    def before(self, face: Face) -> list[tuple[Frame, Face]]:
        """A newly found face in the frames just past, oldest first: where it really came in."""
        found: list[tuple[Frame, Face]] = []
        for frame, known in list(self._recent)[-2::-1]:
            near = self._detector.near(frame.image, face.box)
            earlier = max(near, key=lambda other: other.box.iou(face.box), default=None)
            if earlier is None or earlier.box.iou(face.box) < 0.3:
                break
            if any(earlier.box.iou(other.box) > 0.3 for other in known):
                break
            found.append((frame, face := earlier))
        return found[::-1]

    def _scan(self, frame: Frame, thumbnail: Image, known: list[Face]) -> list[Face]:
        image = frame.image
        smallest = self._detector.smallest_face(image.shape[0], image.shape[1], self._stills)
        grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)
        if self._exhaustive or frame.time - self._last_full_scan >= _FULL_SCAN_SECONDS:
            self._last_full_scan, self._scanned = frame.time, grey
            return self._scan_whole(image, smallest)
        zoom = image.shape[1] / grey.shape[1]
        faces: list[Face] = []
        for x, y, width, height in self._changed(grey, known, smallest / zoom, zoom):
            self._scanned[y : y + height, x : x + width] = grey[y : y + height, x : x + width]
            left, top, right, bottom = (round(zoom * at) for at in (x, y, x + width, y + height))
            found = self._detector.scan(image[top:bottom, left:right], smallest)
            faces += [face.mapped(1, (left, top)) for face in found]
        return faces

    def _scan_whole(self, image: Image, smallest: float) -> list[Face]:
        faces = self._detector.scan(image, smallest, thorough=self._exhaustive)
        # A face that fills the picture is found only with a margin added.
        shorter = min(image.shape[:2])
        margin = shorter // 4
        padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        close_ups = self._detector.scan(
            padded, max(shorter / 6, smallest), thorough=self._exhaustive
        )
        shift = (-margin, -margin)
        return faces + [face.mapped(1, shift) for face in close_ups if face.box.side > shorter / 2]

    def _changed(self, grey: Image, known: list[Face], face: float, zoom: float) -> list[list[int]]:
        """Thumbnail rectangles that a new face of `face` thumbnail pixels or more could be in."""
        changed = (cv2.absdiff(grey, self._scanned) > _CHANGED_GREY_LEVELS).astype(np.float32)
        for other in known:
            x, y, width, height = (round(value / zoom) for value in other.box)
            changed[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)] = 0
        side = max(round(face), 2)
        cores = cv2.blur(changed, (side, side)) >= _CHANGED_SHARE_OF_FACE
        reach = cv2.dilate(cores.view(np.uint8), np.ones((2 * side + 1,) * 2, np.uint8))
        outlines, _ = cv2.findContours(reach, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return [list(cv2.boundingRect(outline)) for outline in outlines]
