"""The Viola-Jones detector, with OpenCV's frontal `alt2` cascade."""

from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from typing import Annotated, Any, ClassVar

import cv2

from vfr.detectors.base import Detector, distinct
from vfr.detectors.tiles import FINEST_ZOOM, Tiling
from vfr.errors import ModelError
from vfr.opencv import Pool
from vfr.records import Box, Face, Image
from vfr.settings import Range, Share

_WINDOW = 20  # the cascade's own size in pixels
_TILING = Tiling(side=1024, overlap=160)


@dataclass(frozen=True)
class Haar(Detector):
    # The smallest face, as a share of the picture's shorter side. Smaller is slower.
    smallest: Share = 1 / 16
    # The ratio between the face sizes that a quick scan tries.
    step: Annotated[float, Range(1.01, 2)] = 1.25

    weak: ClassVar[float] = 1.0  # a quick scan places its boxes too roughly
    sure: ClassVar[float] = 0.52
    quick_sides: ClassVar[tuple[int, ...]] = (30,)
    precise_side: ClassVar[int] = 48

    def smallest_face(self, height: int, width: int, still: bool) -> float:
        return max(self.smallest * min(height, width), _WINDOW)

    def scan(self, image: Image, smallest: float, *, thorough: bool = False) -> list[Face]:
        step, neighbours = (1.1, 2) if thorough else (self.step, 1)
        detect = partial(_detect, step=step, neighbours=neighbours)
        grey, zoom = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), max(smallest / _WINDOW, FINEST_ZOOM)
        faces = list(_TILING.scan(grey, zoom, detect))
        while _TILING.splits(grey, zoom):
            zoom *= 4
            faces = distinct([*faces, *_TILING.scan(grey, zoom, detect)])
        return faces

    def in_window(self, window: Image, side: int) -> list[Face]:
        grey = cv2.cvtColor(window, cv2.COLOR_BGR2GRAY)
        # The cascade skips patches of low contrast, such as a face against the light.
        _, deviation = cv2.meanStdDev(grey[side // 2 : -side // 2, side // 2 : -side // 2])
        if deviation[0, 0] < 30:
            grey = cv2.equalizeHist(grey)
        sizes = {"minSize": (round(side * 0.72),) * 2, "maxSize": (round(side * 1.45),) * 2}
        return _detect(grey, 1.1, 1, **sizes)


def _detect(grey: Image, step: float, neighbours: int, **sizes: Any) -> list[Face]:
    with _CASCADES.borrow() as cascade:
        boxes, votes = cascade.detectMultiScale2(grey, step, neighbours, **sizes)
    return [
        Face(Box(*map(float, box)), count / (count + 10))
        for box, count in zip(boxes, map(int, votes), strict=True)
    ]


def _cascade() -> Any:
    file = files("cv2.data") / "haarcascade_frontalface_alt2.xml"
    if not (hasattr(cv2, "CascadeClassifier") and file.is_file()):
        raise ModelError(
            "this OpenCV has no Viola-Jones detector, as another OpenCV wheel overwrote it; "
            "uninstall every opencv-* package, then install opencv-contrib-python-headless"
        )
    # From memory: on Windows, OpenCV cannot open a path with accents.
    storage = cv2.FileStorage(file.read_text("utf-8"), cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


_CASCADES = Pool(_cascade)
