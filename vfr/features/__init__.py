"""Features turn face crops into vectors. Add one with a file and a row in `FEATURES`."""

from vfr.features.base import Feature
from vfr.features.embedding import Embedding
from vfr.features.lbp import Lbp
from vfr.features.pixels import Pixels
from vfr.features.wavelet import Wavelet

FEATURES: dict[str, type[Feature]] = {
    "lbp": Lbp,
    "pixels": Pixels,
    "wavelet": Wavelet,
    "embedding": Embedding,
}

__all__ = ["FEATURES", "Embedding", "Feature", "Lbp", "Pixels"]
