"""Features turn face crops into vectors. Add one with a file and a row in `FEATURES`."""

from vfr.features.base import Feature
from vfr.features.pixels import Pixels

FEATURES: dict[str, type[Feature]] = {
    "pixels": Pixels,
}

__all__ = ["FEATURES", "Feature"]
