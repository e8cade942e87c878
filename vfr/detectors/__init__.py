"""Detectors find faces in a picture. Add one with a file and a row in `DETECTORS`."""

from vfr.detectors.base import Detector, distinct
from vfr.detectors.haar import Haar
from vfr.detectors.yunet import YuNet

DETECTORS: dict[str, type[Detector]] = {
    "haar": Haar,
    "yunet": YuNet,
}

__all__ = ["DETECTORS", "Detector", "Haar", "YuNet", "distinct"]
