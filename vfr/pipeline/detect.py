"""The detect stage: look closely where faces were, and scan only now and then for new ones."""

import math
from collections import deque
from collections.abc import Sequence

import cv2

from vfr.detectors import Detector, distinct
from vfr.media import Pace
from vfr.pipeline.changes import Changes
from vfr.pipeline.follow import Followed
from vfr.records import Box, Face, Frame, Image

# Smaller pictures are scanned more often, for the same cost.
_SCAN_PIXELS = 640 * 480
# A scan covers only what changed, except this often.
_FULL_SCAN_SECONDS = 10.0
# Beside its area, as a share of the picture's.
_COST_OF_A_SCAN = 0.1
# From this many times the smallest size, a face may reach past the part of it that changed last.
_LARGE = 2.5
# The smallest face stops growing with the picture at this many lines.
_SHARPEST = 1200
# A photo of at most so many pixels a side is enlarged if it seems to show nobody.
_THUMBNAIL = 160


class Finder:
    def __init__(self, detector: Detector, pace: Pace, *, stills: bool, exhaustive: bool) -> None:
        self._detector, self._pace = detector, pace
        self._stills = stills
        self._exhaustive = exhaustive or stills
        self._recent: deque[tuple[Frame, list[Face]]] = deque(maxlen=8)
        self._followed: list[Followed] = []
        self._changes: Changes | None = None
        self._last_scan = self._last_full_scan = -math.inf

    def new_shot(self) -> None:
        self._recent.clear()
        self._followed = []
        self._last_scan = self._last_full_scan = -math.inf

    def step(self, frame: Frame, thumbnail: Image, expected: Sequence[Box]) -> list[Face]:
        """The faces in `frame`, given where the tracked ones should be."""
        image = frame.image
        followed = {now.face: now for each in self._followed if (now := each.into(frame))}
        sought = (box for box in expected if not any(box.iou(face.box) > 0.6 for face in followed))
        faces = distinct(
            [*followed, *(face for box in sought for face in self._detector.near(image, box))]
        )
        height, width = image.shape[:2]
        pause = 0 if self._exhaustive else self._pace.scan * min(height * width / _SCAN_PIXELS, 1)
        # A held frame may be all that is seen of somebody, so its whole time counts.
        waited = frame.time - self._last_scan
        if waited >= pause - 1e-6 or waited + frame.duration >= self._pace.shortest:
            self._last_scan = frame.time
            for rough in self._scan(frame, thumbnail, faces):
                if not any(rough.box.iou(face.box) > 0.3 for face in faces):
                    found = [rough] if self._exhaustive else self._detector.near(image, rough.box)
                    faces = distinct(faces + found)
        while self._recent and frame.time - self._recent[0][0].time > 2 * self._pace.scan:
            self._recent.popleft()
        self._recent.append((frame, faces))
        if not self._exhaustive:
            self._followed = [followed.get(face) or Followed.of(face, frame) for face in faces]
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
        smallest *= min(_SHARPEST / (frame.zoom * min(image.shape[:2])), 1)
        grey = cv2.cvtColor(thumbnail, cv2.COLOR_BGR2GRAY)
        is_due = self._pace.is_skim or frame.time - self._last_full_scan >= _FULL_SCAN_SECONDS
        if self._exhaustive or is_due or self._changes is None:
            self._last_full_scan, self._changes = frame.time, Changes(grey)
            return self._scan_whole(image, smallest)
        zoom = image.shape[1] / grey.shape[1]
        boxes = [face.mapped(1 / zoom, (0, 0)).box for face in known]
        changed = self._changes.step(grey, boxes, smallest / zoom)
        # Many parts of a picture cost more than all of it.
        if sum(each.area + _COST_OF_A_SCAN * grey.size for each in changed) > grey.size:
            return self._detector.scan(image, smallest)
        # One that comes out from behind something does so a strip at a time.
        faces = self._detector.scan(image, _LARGE * smallest) if changed else []
        for x, y, width, height in changed:
            left, top, right, bottom = (round(zoom * at) for at in (x, y, x + width, y + height))
            found = self._detector.scan(image[top:bottom, left:right], smallest)
            faces += [face.mapped(1, (left, top)) for face in found]
        return faces

    def _scan_whole(self, image: Image, smallest: float) -> list[Face]:
        faces = self._detector.scan(image, smallest, thorough=self._exhaustive)
        if self._stills and not faces and max(image.shape[:2]) <= _THUMBNAIL:
            faces = self._detector.scan(image, smallest / 2, thorough=True)
        # A face that fills the picture is found only with a margin added.
        shorter = min(image.shape[:2])
        margin = shorter // 4
        padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        close_ups = self._detector.scan(
            padded, max(shorter / 6, smallest), thorough=self._exhaustive
        )
        shift = (-margin, -margin)
        return faces + [face.mapped(1, shift) for face in close_ups if face.box.side > shorter / 2]
