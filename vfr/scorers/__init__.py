"""Scorers compare a track with the enrolled people. Add one with a file and a row in `SCORERS`."""

from vfr.scorers import projected
from vfr.scorers.base import Model, Scorer, score_track
from vfr.scorers.cosine import Cosine
from vfr.scorers.crc import Crc
from vfr.scorers.dual_dictionary import DualDictionary
from vfr.scorers.hulls import Ahisd, Chisd
from vfr.scorers.knn import Knn
from vfr.scorers.lslsr import Lslsr
from vfr.scorers.msm import Msm
from vfr.scorers.plda import Hplda, StandardPlda
from vfr.scorers.sanp import Sanp
from vfr.scorers.sparse import Nnls, Src, Srlsr

SCORERS: dict[str, type[Scorer]] = {
    "hplda": Hplda,
    "plda": StandardPlda,
    "cosine": Cosine,
    "lslsr": Lslsr,
    "src": Src,
    "nnls": Nnls,
    "crc": Crc,
    "srlsr": Srlsr,
    "knn": Knn,
    "wdspp": projected.WdsppScorer,
    "pca": projected.PcaScorer,
    "lda": projected.LdaScorer,
    "npe": projected.NpeScorer,
    "spp": projected.SppScorer,
    "dsnpe": projected.DsnpeScorer,
    "pltsa": projected.PltsaScorer,
    "lltsa": projected.LltsaScorer,
    "dual-dictionary": DualDictionary,
    "msm": Msm,
    "sanp": Sanp,
    "ahisd": Ahisd,
    "chisd": Chisd,
}

__all__ = ["SCORERS", "Hplda", "Model", "Scorer", "score_track"]
