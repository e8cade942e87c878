import numpy as np
import pytest
from scipy.ndimage import convolve

from vfr.errors import SettingsError
from vfr.features.wavelet import Wavelet, complex_bands, gabor_bands
from vfr.features.wavelet_filters import wavelet_matrices

IMAGE = np.random.default_rng(0).normal(size=(32, 32))


@pytest.mark.parametrize("tree", [0, 1])
def test_the_transpose_reconstructs_the_signal(tree):
    high = [wavelet_matrices(32, level)[tree, 1:].reshape(-1, 32) for level in (1, 2, 3)]
    analysis = np.vstack([*high, wavelet_matrices(32, 3)[tree, 0]])
    assert np.allclose(analysis.T @ analysis, np.eye(32), atol=1e-11)


def test_the_bands_and_the_low_pass_keep_the_energy():
    bands = sum(np.sum(np.abs(complex_bands(IMAGE[None], level)) ** 2) for level in (1, 2, 3))
    low = wavelet_matrices(32, 3)[:, 0].reshape(-1, 32)
    assert bands + np.sum((low @ IMAGE @ low.T / 2) ** 2) == pytest.approx(np.sum(IMAGE**2), 1e-10)


@pytest.mark.parametrize("level", [2, 3])
def test_the_two_trees_make_a_nearly_analytic_wavelet(level):
    tree_a, tree_b = wavelet_matrices(128, level)[:, 1:, 4]
    power = np.abs(np.fft.fft(tree_a + 1j * tree_b)) ** 2
    assert (power[:, 1:64].sum(axis=1) < 0.03 * power.sum(axis=1)).all()


def test_coefficients_match_an_independent_implementation():
    row, column = np.indices((16, 16))
    image = (7 * row**2 + 3 * column + 5 * row * column) % 17 / 16
    expected = [
        0.03197088 - 0.01913396j,
        -0.00426951 - 0.00394829j,
        -0.03642762 + 0.01769071j,
        0.00622697 + 0.03692576j,
        -0.01210839 + 0.06112648j,
        -0.03901160 + 0.00650277j,
    ]
    assert np.allclose(complex_bands(image[None], 2)[0, ::3, 1, 2], expected, atol=1e-7)


def test_gabor_maps_are_convolutions_with_the_full_kernel():
    frequency, sigma = np.pi / 4, 2 * np.pi
    y, x = np.mgrid[-24:25, -24:25]
    envelope = (frequency / sigma) ** 2 * np.exp(-((frequency / sigma) ** 2) * (x**2 + y**2) / 2)
    for band, along in ((4, x), (5, y)):
        kernel = envelope * (np.exp(1j * frequency * along) - np.exp(-(sigma**2) / 2))
        expected = convolve(IMAGE, kernel, mode="reflect")[::4, ::4]
        assert np.allclose(gabor_bands(IMAGE[None])[0, band], expected, atol=1e-4)


def test_the_feature_is_54_unit_bands_that_ignore_brightness_and_contrast():
    patch = np.random.default_rng(0).integers(0, 100, (64, 64), dtype=np.uint8)
    plain, relit, flat = Wavelet().describe(np.stack([patch, 2 * patch + 30, 0 * patch + 77]))
    assert plain.shape == (23_040,)
    assert plain @ plain == pytest.approx(54, rel=1e-4)
    assert np.allclose(plain, relit, atol=1e-5)
    assert not flat.any()


def test_a_size_that_does_not_halve_thrice_is_refused():
    with pytest.raises(SettingsError, match="multiple of 8"):
        Wavelet(size=20)
