"""The YuNet detector (Wu, Peng and Yu, 2023), which also gives five landmarks."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import ClassVar

import cv2
import numpy as np

from vfr.detectors.base import Detector, distinct
from vfr.detectors.tiles import FINEST_ZOOM, Tiling
from vfr.networks import Network
from vfr.networks.runtimes import run_on_picture
from vfr.opencv import cut_square
from vfr.records import Box, Face, Floats, Image
from vfr.settings import Share

# The network finds faces of about 10 to 300 pixels; these are the sizes that it is good at.
_SMALL, _LARGE = 12, 240
# Down to the first size it still hints at nearly all, which a closer look then settles.
_TINY, _ROUGH = 7.5, 5.0
_CROWDED = 3  # times the smallest face sought: where one is smaller than that, there may be more
_DOUBT, _HINT, _FOUND = 0.02, 0.3, 0.5  # scores
_STRIDES, _OVERLAP = (8, 16, 32), 0.3
_OUTPUTS = tuple(f"{kind}_{each}" for kind in ("cls", "obj", "bbox", "kps") for each in _STRIDES)
_TILING, _SIFTING = Tiling(side=640, overlap=96), Tiling(side=640, overlap=48)


@dataclass(frozen=True)
class YuNet(Network, Detector):
    file: str = field(default="face_detection_yunet_2023mar.onnx", compare=False)
    sha256: str = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
    # The smallest face, as a share of a frame's shorter side. Smaller is slower. Photos are
    # searched three times as finely.
    smallest: Share = 1 / 32

    weak: ClassVar[float] = _FOUND
    strong: ClassVar[float] = 0.7
    sure: ClassVar[float] = 0.85
    quick_sides: ClassVar[tuple[int, ...]] = (32, 48)  # a profile needs the larger
    precise_side: ClassVar[int] = 80
    precise_room: ClassVar[float] = 1.6

    def smallest_face(self, height: int, width: int, still: bool) -> float:
        return max(self.smallest * min(height, width) / (3 if still else 1), _SMALL)

    def scan(self, image: Image, smallest: float, *, thorough: bool = False) -> list[Face]:
        size, least = (_SMALL, _FOUND) if thorough else (_TINY, _HINT)
        return distinct(self._pyramid(image, smallest / size, least, _TILING))

    def sift(self, image: Image, smallest: float) -> list[Face]:
        """Tiny faces come in crowds, so the scan is a rough one unless that finds one of them."""
        faces = []
        for face in self._sifted(image, smallest, _ROUGH):
            if face.score >= self.strong and face.box.side < _CROWDED * smallest:
                return distinct([face, *self._sifted(image, smallest, _TINY)])
            faces.append(face)
        return distinct(faces)

    def _sifted(self, image: Image, smallest: float, size: float) -> Iterator[Face]:
        """Scan with the smallest face at `size`, and look closely wherever that left a doubt."""
        coarse = max(smallest, _SMALL) / size
        for hint in self._pyramid(image, coarse, _DOUBT, _SIFTING):
            if hint.score >= _FOUND:
                yield hint
            # A face that had only a few pixels may leave next to no trace.
            is_small = hint.box.side / coarse < 2 * _SMALL
            if (is_small or hint.score >= _HINT) and hint.score < self.sure:
                side = self.quick_sides[0 if is_small else -1]
                zoom = max(smallest / _SMALL, hint.box.side / side, FINEST_ZOOM)
                x, y, span, _ = map(round, Box.around(hint.box.centre, 2 * side * zoom))
                found = self._detect(cut_square(image, Box(x, y, span, span), 2 * side), _FOUND)
                placed = (face.mapped(span / (2 * side), (x, y)) for face in found)
                yield from (face for face in placed if face.box.coincides(hint.box))

    def in_window(self, window: Image, side: int) -> list[Face]:
        return [
            face for face in self._detect(window, _FOUND) if side / 2 < face.box.side < 2 * side
        ]

    def _pyramid(self, image: Image, zoom: float, least: float, tiling: Tiling) -> Iterator[Face]:
        """At 1/`zoom` of the picture's size, and smaller until the largest face would be found."""
        zoom = max(zoom, FINEST_ZOOM)
        while True:
            yield from tiling.scan(image, zoom, partial(self._detect, least=least))
            if round(min(image.shape[:2]) / zoom) <= _LARGE and not tiling.splits(image, zoom):
                return
            zoom *= 4

    def _detect(self, image: Image, least: float) -> list[Face]:
        below, beside = (-length % _STRIDES[-1] for length in image.shape[:2])
        padded = cv2.copyMakeBorder(image, 0, below, 0, beside, cv2.BORDER_CONSTANT)
        outputs = run_on_picture(self.verified_path(), padded, _OUTPUTS)
        return [face for face in _decoded(outputs, padded.shape, least) if min(face.box[2:]) >= 4]


def _decoded(outputs: dict[str, Floats], shape: tuple[int, ...], least: float) -> list[Face]:
    """The best first. For each stride, each cell of a grid guesses at a face relative to itself."""

    def joined(kind: str) -> Floats:
        return np.concatenate([outputs[f"{kind}_{stride}"] for stride in _STRIDES], axis=None)

    scores = np.sqrt(joined("cls") * joined("obj"))
    if not len(found := np.flatnonzero(scores >= least)):
        return []
    corners, strides = (each[found] for each in _cells(*shape[:2]))
    guesses = joined("bbox").reshape(-1, 4)[found]
    sizes, scores = np.exp(guesses[:, 2:]), scores[found].tolist()
    boxes = strides * np.concatenate([corners + guesses[:, :2] - sizes / 2, sizes], axis=1)
    points = joined("kps").reshape(-1, 5, 2)
    return [
        Face(Box(*boxes[at].tolist()), scores[at], strides[at] * (points[found[at]] + corners[at]))
        for at in cv2.dnn.NMSBoxes(np.trunc(boxes).tolist(), scores, least, _OVERLAP)
        if math.isfinite(boxes[at].sum() + points[found[at]].sum())
    ]


@lru_cache(16)
def _cells(height: int, width: int) -> tuple[Floats, Floats]:
    """For each cell of the grids, its column and row, and its stride."""
    grids = (
        (np.indices((height // each, width // each)).reshape(2, -1), each) for each in _STRIDES
    )
    rows = [np.column_stack([x, y, np.full_like(x, stride)]) for (y, x), stride in grids]
    cells = np.concatenate(rows).astype(np.float32)
    return cells[:, :2], cells[:, 2:]
