import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat

from tests.shared import IMAGES, needs_shared
from vfr.features.lbp import Lbp, local_binary_patterns


def reference(images, radius=1):
    oracle = pytest.importorskip("skimage.feature", reason="needs scikit-image")
    return np.stack(
        [oracle.local_binary_pattern(image, 8, radius, "nri_uniform") for image in images]
    )


@given(st.integers(0, 2**32 - 1), st.integers(1, 3), st.sampled_from([1, 2, 4, 256]))
def test_patterns_equal_scikit_image_even_among_ties(seed, radius, levels):
    rng = np.random.default_rng(seed)
    images = (rng.integers(0, levels, (3, 17, 23)) + rng.integers(0, 257 - levels)).astype(np.uint8)
    np.testing.assert_array_equal(local_binary_patterns(images, radius), reference(images, radius))


@needs_shared
def test_the_papers_histograms_on_real_faces():
    faces = loadmat(IMAGES / "orl" / "ORL_64x64.mat")["fea"][:40].reshape(-1, 64, 64)[
        :, 12:52, 12:52
    ]
    blocks = reference(faces).astype(int).reshape(-1, 5, 8, 5, 8).swapaxes(2, 3).reshape(-1, 64)
    expected = np.stack([np.bincount(block, minlength=59) for block in blocks]).reshape(40, 1475)
    found = Lbp(size=40, grid=5, radius=1, soft=False, root=False).describe(faces)
    assert found * 40**2 == pytest.approx(expected, abs=1e-4)
