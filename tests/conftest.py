import hashlib
import os

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

import vfr
from tests.shared import ARCFACE
from vfr.demo import make_clips
from vfr.detectors import haar

# No test reaches the real hub. The client reads this once, at its import.
os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, max_examples=25, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def own_environment(tmp_path_factory):
    """Keep the tests away from the gallery, models and cache of whoever runs them."""
    # Tests run side by side, and BLAS threads that wait for each other would only slow them.
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        for name in ("VFR_GALLERY", "VFR_MODELS", "VFR_INDEX"):
            patch.delenv(name, raising=False)
        patch.setenv("OPENBLAS_NUM_THREADS", "1")  # for SciPy's copy, which loads later
        patch.setenv("VFR_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("HF_HUB_CACHE", str(tmp_path_factory.mktemp("hub")))
        yield


@pytest.fixture(scope="session", autouse=True)
def each_picture_scanned_once():
    """Tests show the cascade the same made-up frames again and again, and it is slow."""
    detect, seen = haar._detect, {}

    def remembered(grey, *arguments, **how):
        picture = hashlib.sha256(grey.tobytes()).digest(), grey.shape
        key = haar._CASCADES, picture, repr((arguments, how))
        if key not in seen:
            seen[key] = detect(grey, *arguments, **how)
        return list(seen[key])

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(haar, "_detect", remembered)
        yield


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """`videos/` of 11 people, `person05-again.mp4`, `stranger.mp4` and `gallery.vfr`. Read only."""
    folder = tmp_path_factory.mktemp("demo")
    videos, _ = make_clips(folder)
    vfr.enroll(videos, folder / "gallery.vfr", recipe="classic")
    return folder


@pytest.fixture(scope="session")
def neural_gallery(demo):
    """The demo's people under the neural recipe. Read only."""
    if not ARCFACE.is_dir():
        pytest.skip("needs the models of ../shared")
    vfr.enroll(demo / "videos", demo / "neural.vfr", recipe="neural", models=ARCFACE)
    return demo / "neural.vfr"


@pytest.fixture(params=["classic", "neural"])
def either_gallery(request, demo):
    if request.param == "classic":
        return demo / "gallery.vfr"
    return request.getfixturevalue("neural_gallery")
