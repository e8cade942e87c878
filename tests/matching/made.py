"""Made-up embeddings and tracks. Two strangers' cosine is about 0 ± 0.09, and junk is two axes."""

import numpy as np

from vfr.features import Embedding
from vfr.matching.likelihood import LikelihoodRatio
from vfr.matching.models import Models
from vfr.records import Template, Track
from vfr.vectors import unit

SIZE = 128
JUNK = np.eye(SIZE)[:2]
# Its threshold is the cosine that 1 pair in 1,000 of random directions reaches.
PAIR = LikelihoodRatio(Embedding(threshold=0.27))


def faces(rng, count, *, kinship=0.0, axis=2):
    """Any two have a cosine of about `kinship`."""
    own = unit(rng.normal(size=(count, SIZE)))
    return unit(np.sqrt(1 - kinship) * own + np.sqrt(kinship) * np.eye(SIZE)[axis])


def like(rng, face, cosine):
    """A face that has exactly this cosine with another, and none with junk."""
    basis = np.linalg.qr(np.vstack([face, JUNK, rng.normal(size=SIZE)]).T)[0]
    return cosine * face + np.sqrt(1 - cosine**2) * basis[:, -1]


def models(rows, weight=1.0, turn=0.0, blur=0.0):
    return Models.of([Template.of(row, weight, np.array([turn, 0, blur])) for row in rows])


def clothes(colour):
    histograms = np.zeros((3, 6, 6, 6), np.float32)
    histograms[:, *colour] = 100
    return histograms


def track(face, start, *, turn=0.0, weight=1.0, wears=None, x=0, shot=None, is_face=True):
    """It lasts a second, by default in a shot of its own."""
    rows = np.array([[start, x, 0, 50, 50], [start + 0.9, x, 0, 50, 50]], float)
    template = Template.of(face, weight, np.array([turn, 0, 0]))
    numbers = round(1000 * start + x), round(start) if shot is None else shot, start + 1, 50, 1
    return Track(*numbers, rows, template, b"", context=wears and clothes(wears), is_face=is_face)
