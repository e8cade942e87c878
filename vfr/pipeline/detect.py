"""The detect stage: scan the whole picture at a fixed pace, and look in windows between scans."""

import math
from collections import deque
from collections.abc import Sequence

import cv2

from vfr.detectors import Detector, distinct
from vfr.media.limits import VIDEO_SIDE
from vfr.opencv import resize
from vfr.pipeline.crop import glimpsed
from vfr.records import Box, Detection, Face, Frame, Image

# Smaller pictures are scanned more often, for the same cost.
_SCAN_PIXELS = 320 * 240
# The smallest face stops growing with the picture at this many lines.
_SHARPEST = 1200
# A photo of at most so many pixels a side is enlarged if it seems to show nobody.
_THUMBNAIL = 160
_CLOSE_UP = 120  # lines, which are enough to find a face that fills them


class Finder:
    """With no `pause` between scans, they are thorough and windows add nothing."""

    def __init__(self, detector: Detector, pause: float | None, *, stills: bool) -> None:
        self._detector, self._pause, self._stills = detector, pause, stills
        self._recent: deque[tuple[Frame, list[Face]]] = deque(maxlen=8)
        self._memory = 2 * (pause or 0)  # seconds for which a new face is traced back
        self._last_scan = -math.inf

    def new_shot(self) -> None:
        self._recent.clear()
        self._last_scan = -math.inf

    def step(self, frame: Frame, expected: Sequence[Box]) -> list[Face]:
        """The faces in `frame`, given where the tracked ones should be."""
        if self._pause is None:
            return distinct(self._scan(frame))
        image, detector, hints, faces = frame.image, self._detector, list[Face](), list[Face]()
        while self._recent and frame.time - self._recent[0][0].time > self._memory:
            self._recent.popleft()
        # A held frame may be all that is seen of somebody, so its whole time counts.
        pause = self._pause * min(image.shape[0] * image.shape[1] / _SCAN_PIXELS, 1)
        if frame.time + frame.duration - self._last_scan >= pause - 1e-6:
            self._last_scan, hints = frame.time, self._scan(frame)
            faces = [face for face in hints if face.score >= detector.weak]
        for box in [*expected, *(face.box for face in hints)]:
            if not any(face.score >= detector.sure and face.box.coincides(box) for face in faces):
                faces += detector.near(image, box)
        # A face that was here a moment ago is worth a closer look before it is given up.
        for last in self._recent[-1][1] if self._recent else ():
            if last.score >= detector.strong and not any(last.box.is_near(f.box) for f in faces):
                faces += detector.near(image, last.box, precise=True)
        self._recent.append((frame, faces := distinct(faces)))
        return faces

    def before(self, face: Face) -> list[Detection]:
        """A newly found face in the frames just past, oldest first: where it really came in."""
        found: list[Detection] = []
        for frame, known in list(self._recent)[-2::-1]:
            near = distinct(self._detector.near(frame.image, face.box))
            earlier = next((each for each in near if each.box.coincides(face.box)), None)
            if earlier is None or any(earlier.box.coincides(other.box) for other in known):
                break
            found.append(glimpsed(frame, face := earlier))
        return found[::-1]

    def _scan(self, frame: Frame) -> list[Face]:
        image, shorter, thorough = frame.image, min(frame.image.shape[:2]), self._pause is None
        smallest = self._detector.smallest_face(image.shape[0], image.shape[1], self._stills)
        smallest *= min(_SHARPEST / (frame.zoom * shorter), 1)
        if thorough and _is_large(image):
            faces = self._detector.sift(image, smallest)
        else:
            faces = self._detector.scan(image, smallest, thorough=thorough)
        if self._stills and not faces and max(image.shape[:2]) <= _THUMBNAIL:
            faces = self._detector.scan(image, smallest / 2, thorough=True)
        close_ups = self._close_ups(image, smallest)
        sure = [each.box for each in faces if thorough or each.score >= self._detector.weak]
        return faces + [new for new in close_ups if all(2 * new.box.iou(box) < 1 for box in sure)]

    def _close_ups(self, image: Image, smallest: float) -> list[Face]:
        """A face that fills the picture is found only with a margin added."""
        is_whole = self._pause is None and not _is_large(image)
        zoom = 1 if is_whole else max(min(image.shape[:2]) / _CLOSE_UP, 1)
        small = resize(image, *(round(length / zoom) for length in image.shape[1::-1]))
        margin = (shorter := min(small.shape[:2])) // 4
        padded = cv2.copyMakeBorder(small, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
        smallest = max(shorter / 6, smallest / zoom)
        found = self._detector.scan(padded, smallest, thorough=self._pause is None)
        shift = -margin * zoom, -margin * zoom
        return [face.mapped(zoom, shift) for face in found if face.box.side > shorter / 2]


def _is_large(image: Image) -> bool:
    """As only a photo can be."""
    return max(image.shape[:2]) > VIDEO_SIDE
