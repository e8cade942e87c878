"""The one-dimensional filters of the wavelet feature, as matrices that act on a whole signal.

The double-density dual-tree taps are those of Selesnick and Abdelnour (2004) for the first stage
and of Selesnick (2004) for the later ones, as tabulated in Monty's Wavelet Denoise plug-in for
GIMP, which credits Selesnick and Wagner's software.
"""

from functools import cache
from math import ceil, exp, pi

import numpy as np
from numpy.typing import NDArray

from vfr.records import Floats

Complexes = NDArray[np.complex64]

# Tree a's low-pass and two high-passes. The zeros set the alignment.
# fmt: off
FIRST_STAGE = np.array([
    [0, 0.00069616789827, -0.02692519074183, -0.04145457368920, 0.19056483888763, 0.58422553883167,
     0.58422553883167, 0.19056483888763, -0.04145457368920, -0.02692519074183, 0.00069616789827, 0,
     0, 0],
    [0, -0.00014203017443, 0.00549320005590, 0.01098019299363, -0.13644909765612, -0.21696226276259,
     0.33707999754362, 0.33707999754362, -0.21696226276259, -0.13644909765612, 0.01098019299363,
     0.00549320005590, -0.00014203017443, 0],
    [0, 0.00014203017443, -0.00549320005590, -0.00927404236573, 0.07046152309968, 0.13542356651691,
     -0.64578354990472, 0.64578354990472, -0.13542356651691, -0.07046152309968, 0.00927404236573,
     0.00549320005590, -0.00014203017443, 0],
])
LATER_STAGES = np.array([
    [0.00017870679071, -0.02488304194507, 0.00737700819766, 0.29533805776119, 0.59529279993637,
     0.45630440337458, 0.11239376309619, -0.01971220693439, -0.00813549683439, 0.00005956893024],
    [-0.00012344587034, 0.01718853971559, -0.00675291099550, 0.02671809818132, -0.64763513288874,
     0.47089724990858, 0.16040017815754, -0.01484700537727, -0.00588868840296, 0.00004311757177],
    [0.00001437252392, -0.00200122286479, 0.00027261232228, 0.06840460220387, 0.01936710587994,
     -0.68031992557818, 0.42976785708978, 0.11428688385011, 0.05057805218407, -0.00037033761102],
])
# fmt: on

GABOR_SIGMA = 2 * pi
GABOR_FREQUENCIES = [pi / 2 / 2 ** (scale / 2) for scale in range(3)]
GABOR_STRIDE = 4


def _stage(taps: Floats, length: int) -> Floats:
    """(3, length/2, length): out[k] = Σₜ h[t]·x[(2k + L/2 − t) mod length] for each filter h."""
    width = taps.shape[1]
    sources = (2 * np.arange(length // 2)[:, None] + width // 2 - np.arange(width)) % length
    return np.einsum("pt,ktx->pkx", taps, np.eye(length)[sources])


def _tree(first: Floats, later: Floats, length: int, level: int) -> Floats:
    matrices = _stage(first, length)
    for _ in range(level - 1):
        matrices = _stage(later, matrices.shape[1]) @ matrices[0]
    return matrices


@cache
def wavelet_matrices(length: int, level: int) -> Floats:
    """(2 trees, 3 filters, length/2^level, length): from a signal to that level's outputs."""
    tree_a = _tree(FIRST_STAGE, LATER_STAGES, length, level)
    # Tree b is tree a one sample late, then tree a reversed with its high-passes exchanged.
    # Without the exchange it would still reconstruct, but its bands would have no direction.
    tree_b = _tree(np.roll(FIRST_STAGE, 1, axis=1), LATER_STAGES[[0, 2, 1], ::-1], length, level)
    return np.stack([tree_a, tree_b])


@cache
def gabor_matrices(length: int, frequency: float) -> tuple[Complexes, Complexes]:
    """The envelope and the wave of an upright Gabor kernel, which is their outer product.

    Each convolves a signal with mirrored ends and keeps every fourth sample.
    """
    radius = ceil(3 * GABOR_SIGMA / frequency)
    offsets = np.arange(-radius, radius + 1)
    envelope = frequency / GABOR_SIGMA * np.exp(-((frequency * offsets / GABOR_SIGMA) ** 2) / 2)
    wave = envelope * (np.exp(1j * frequency * offsets) - exp(-(GABOR_SIGMA**2) / 2))
    mirrored = np.pad(np.eye(length), ((radius, radius), (0, 0)), mode="symmetric")
    windows = mirrored[np.arange(0, length, GABOR_STRIDE)[:, None] + radius - offsets]
    return (envelope @ windows).astype(np.complex64), (wave @ windows).astype(np.complex64)
