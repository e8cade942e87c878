"""Where networks come from, and that any embedder is fed as its makers feed it."""

import hashlib
import shutil

import cv2
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import vfr
from tests.clips import corrupt, write_photo
from tests.faces import portrait, write_people
from tests.shared import ARCFACE, MODELS, needs_shared
from vfr.errors import ModelError
from vfr.features import Embedding
from vfr.gallery.recipe import RECIPES
from vfr.records import Box, Crop, Face
from vfr.vectors import unit


def write_embedder(path):
    """A small network with SFace's shapes, to which channel order and alignment matter."""
    weights = np.random.default_rng(0).normal(size=(3 * 14 * 14, 128)).astype(np.float32)
    nodes = [
        helper.make_node("AveragePool", ["data"], ["pooled"], kernel_shape=[8, 8], strides=[8, 8]),
        helper.make_node("Flatten", ["pooled"], ["flat"]),
        helper.make_node("MatMul", ["flat", "weights"], ["fc1"]),
    ]
    graph = helper.make_graph(
        nodes,
        "embedder",
        [helper.make_tensor_value_info("data", TensorProto.FLOAT, [1, 3, 112, 112])],
        [helper.make_tensor_value_info("fc1", TensorProto.FLOAT, [1, 128])],
        [numpy_helper.from_array(weights, "weights")],
    )
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), path
    )
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_sface_preprocessing_equals_opencvs(tmp_path):
    path = tmp_path / "small.onnx"
    ours = Embedding(str(path), write_embedder(path))
    theirs = cv2.FaceRecognizerSF.create(str(path), "")
    image = cv2.resize(np.random.default_rng(0).integers(0, 255, (12, 12, 3), np.uint8), (300, 300))
    landmarks = np.array([[125, 120], [175, 128], [149, 155], [124, 178], [166, 184]], np.float32)
    row = np.array([100, 90, 100, 120, *landmarks.ravel(), 1], np.float32)
    expected = unit(theirs.feature(theirs.alignCrop(image, row)))
    patch = ours.patch(Crop(image, Face(Box(*row[:4]), 1, landmarks)))
    np.testing.assert_allclose(ours.describe(patch[None]), expected, atol=1e-3)


@pytest.fixture
def models(tmp_path):
    """A copy of the shared model folder."""
    folder = tmp_path / "models"
    folder.mkdir()
    for network in [*MODELS.glob("*.onnx"), *ARCFACE.glob("*.onnx")]:
        (folder / network.name).symlink_to(network.absolute())
    (folder / "models.toml").write_text((ARCFACE / "models.toml").read_text().replace("../", ""))
    return folder


def use_dlib(models, extra=""):
    text = (MODELS / "models.toml").read_text()
    (models / "models.toml").write_text(text.replace("[embedder]", f"[embedder]\n{extra}"))


@pytest.mark.slow
@needs_shared
def test_a_gallery_is_bound_to_its_models_wherever_they_lie(neural_gallery, demo, models):
    assert (
        vfr.identify(demo / "person05-again.mp4", neural_gallery, models=models).name == "person05"
    )
    use_dlib(models)
    with pytest.raises(ModelError, match="other models"):
        vfr.identify(demo / "person05-again.mp4", neural_gallery, models=models)


@needs_shared
@pytest.mark.parametrize("extra", ["", "threshold = 0.93"])
def test_an_embedder_of_another_geometry_is_cautious(models, tmp_path, extra):
    use_dlib(models, extra)
    people = write_people(tmp_path / "people", {f"p{n}": n for n in (5, 6, 10, 11, 12, 16, 18, 22)})
    vfr.enroll(people, tmp_path / "g.vfr", recipe="neural", models=models)
    probes = [write_photo(tmp_path / f"{n}.png", portrait(n, 1)) for n in (5, 26, 27, 34, 35)]
    assert [each.name for each in vfr.identify_all(probes, tmp_path / "g.vfr")] == [
        "p5",
        *[None] * 4,
    ]
    use_dlib(models, "threshold = 0.92")  # a better figure makes it no other network
    assert vfr.identify(probes[0], tmp_path / "g.vfr", models=models).name == "p5"


@pytest.mark.slow
@needs_shared
def test_a_gallery_converts_without_its_videos(demo, tmp_path):
    gallery = vfr.Gallery(shutil.copy(demo / "gallery.vfr", tmp_path), MODELS)
    before = gallery.people()
    for recipe in ("neural", "classic"):
        assert gallery.rebuild(recipe).name == recipe
        assert vfr.identify(demo / "person05-again.mp4", gallery.path).name == "person05"
        assert vfr.identify(demo / "stranger.mp4", gallery.path).name is None
    assert gallery.people() == before


@needs_shared
def test_a_corrupt_manifest_works_or_is_refused(models):
    lines = (models / "models.toml").read_bytes().splitlines(keepends=True)
    clean, refused = b"".join(line for line in lines if not line.startswith(b"#")), 0
    crop = Crop(portrait(5), Face(Box(30, 30, 100, 100), 1, np.array(Embedding.template)))
    for seed in range(300):
        (models / "models.toml").write_bytes(corrupt(clean, seed))
        try:
            recipe = RECIPES["neural"].customised(models=models)
            recipe.check_models()
            assert np.isfinite(recipe.feature.describe(recipe.feature.patch(crop)[None])).all()
        except ModelError:
            refused += 1
    assert refused > 200


@needs_shared
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("size = 150", "size = 112"),
        ('"rgb"', '"red"'),
        ("256.0", "0"),
        ("[48.0, 46.2], ", ""),
        ('"yunet"', '"x"'),
        ("122.782", "nan"),
    ],
)
def test_a_wrong_manifest_is_one_clear_error(models, demo, tmp_path, old, new):
    use_dlib(models)
    (models / "models.toml").write_text((models / "models.toml").read_text().replace(old, new))
    with pytest.raises(ModelError):
        vfr.enroll(demo / "stranger.mp4", tmp_path / "g.vfr", recipe="neural", models=models)


def test_sface_from_a_folder_is_sface_from_the_hub(tmp_path):
    hub = RECIPES["neural"]
    (tmp_path / "models.toml").write_text(
        f'[detector]\nfile = "a.onnx"\nsha256 = "{hub.detector.sha256}"\n'
        f'[embedder]\nfile = "b.onnx"\nsha256 = "{hub.feature.sha256}"\nsize = 112\n'
        f'channels = "rgb"\nmean = [0, 0, 0]\nscale = 1\n'
        f"template = {[list(point) for point in hub.feature.template]}"
    )
    assert hub.customised(models=tmp_path) == hub
    assert hub.feature.threshold == 0.363


def test_a_git_lfs_pointer_is_named(tmp_path):
    (tmp_path / "a.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ModelError, match="Git LFS pointer"):
        Embedding(str(tmp_path / "a.onnx")).verified_path()
