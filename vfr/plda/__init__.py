"""Standard and heteroscedastic PLDA on any vectors. It needs only NumPy and knows no faces."""

from vfr.plda.clustering import Similarity, cluster, condense, within_person
from vfr.plda.em import adapt, train, train_local
from vfr.plda.fusion import FUSIONS, fuse, fuse_pieces
from vfr.plda.local import LocalModels
from vfr.plda.model import Plda
from vfr.plda.shrinkage import best_shrinkage

__all__ = [
    "FUSIONS",
    "LocalModels",
    "Plda",
    "Similarity",
    "adapt",
    "best_shrinkage",
    "cluster",
    "condense",
    "fuse",
    "fuse_pieces",
    "train",
    "train_local",
    "within_person",
]
