"""Projections learn a linear map from feature vectors to fewer dimensions."""

from vfr.features.projections.base import LinearMap, Projection
from vfr.features.projections.classical import Lda, Pca
from vfr.features.projections.graphs import Dsnpe, Npe, Spp
from vfr.features.projections.tangent import Lltsa, Pltsa
from vfr.features.projections.wdspp import Wdspp

__all__ = [
    "Dsnpe",
    "Lda",
    "LinearMap",
    "Lltsa",
    "Npe",
    "Pca",
    "Pltsa",
    "Projection",
    "Spp",
    "Wdspp",
]
