"""The YuNet detector (Wu, Peng and Yu, 2023), which also gives five landmarks."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import ClassVar

import cv2
import numpy as np

from vfr.detectors.base import Detector, distinct
from vfr.errors import ModelError
from vfr.networks import Network
from vfr.opencv import Pool, quiet_opencv, resize
from vfr.records import Box, Face, Image
from vfr.settings import Share

# The network finds faces of about 10 to 300 pixels; these are the sizes that it is good at.
_SMALL, _LARGE = 12, 240
# Down to this size it still hints at nearly all, which a closer look then settles.
_TINY = 7.5
_HINT, _FOUND = 0.3, 0.5  # scores


@dataclass(frozen=True)
class YuNet(Network, Detector):
    file: str = field(default="face_detection_yunet_2023mar.onnx", compare=False)
    sha256: str = "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4"
    smallest: Share = 1 / 32  # of a frame's shorter side; photos are searched 3 times finer

    sure: ClassVar[float] = 0.85
    quick_side: ClassVar[int] = 32
    precise_side: ClassVar[int] = 80

    def smallest_face(self, height: int, width: int, still: bool) -> float:
        return max(self.smallest * min(height, width) / (3 if still else 1), _SMALL)

    def scan(self, image: Image, smallest: float, *, thorough: bool = False) -> list[Face]:
        size, least = (_SMALL, _FOUND) if thorough else (_TINY, _HINT)
        zoom, faces = smallest / size, []
        while True:
            height, width = (max(round(length / zoom), 1) for length in image.shape[:2])
            faces += [
                face.mapped(zoom, (0, 0))
                for face in self._detect(resize(image, width, height), least)
            ]
            if min(height, width) <= _LARGE:
                return distinct(faces)
            zoom *= 4

    def in_window(self, window: Image, side: int) -> list[Face]:
        return [
            face for face in self._detect(window, _FOUND) if side / 2 < face.box.side < 2 * side
        ]

    def _detect(self, image: Image, least: float) -> list[Face]:
        path = self.verified_path()
        try:
            with _networks(path).borrow() as network:
                network.setInputSize(image.shape[1::-1])
                network.setScoreThreshold(least)
                _, rows = network.detect(image)
        except cv2.error as error:
            raise ModelError(f"cannot run {path} as a YuNet detector; check models.toml") from error
        return [
            Face(Box(*row[:4].tolist()), float(row[14]), row[4:14].reshape(5, 2))
            for row in (() if rows is None else rows)
            if np.isfinite(row).all() and row[2:4].min() >= 4
        ]


@cache
def _networks(path: Path) -> Pool[cv2.FaceDetectorYN]:
    def create() -> cv2.FaceDetectorYN:
        weights, no_config = np.fromfile(path, np.uint8), np.empty(0, np.uint8)
        with quiet_opencv():
            return cv2.FaceDetectorYN.create("onnx", weights, no_config, (64, 64))

    return Pool(create)
