"""Faces that nobody could make out match nobody, and awkward ones are still known."""

import shutil
from collections import Counter

import cv2
import pytest

import vfr
from tests.clips import write_photo
from tests.shared import ARCFACE, IMAGES, MODELS, needs_shared

pytestmark = [pytest.mark.slow, needs_shared]

LFW = IMAGES / "lfw"
SPOILT = {
    "soft": lambda image: cv2.GaussianBlur(image, (0, 0), 3),
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 5),
    "smeared": lambda image: cv2.blur(image, (13, 13)),
    "upturned": lambda image: image[::-1],
}


def people(part, count):
    return sorted((LFW / part).iterdir())[:count]


def copies(photos, folder, change):
    images = (change(cv2.imread(str(photo))) for photo in photos)
    return [write_photo(folder / f"{n}.png", image) for n, image in enumerate(images)]


def strangers(start, count):
    return [min(person.iterdir()) for person in people("strangers", start + count)[start:]]


def enrolled(folder, count, **how):
    for person in people("enrol", count):
        shutil.copytree(person, folder / "people" / person.name)
    vfr.enroll(folder / "people", folder / "g.vfr", **how)
    return folder / "g.vfr"


@pytest.fixture(scope="module")
def sixteen(tmp_path_factory):
    return enrolled(tmp_path_factory.mktemp("sixteen"), 16, models=ARCFACE)


@pytest.mark.parametrize("how", ["soft", "blurred", "smeared"])
@pytest.mark.parametrize(
    ("recipe", "models"), [("neural", ARCFACE), ("neural", MODELS), ("classic", None)]
)
def test_a_poor_enrolment_claims_no_strangers(tmp_path, recipe, models, how):
    gallery = enrolled(tmp_path, 8, recipe=recipe, models=models)
    photos = sorted(people("enrol", 9)[-1].iterdir())
    vfr.enroll(copies(photos, tmp_path / "poor", SPOILT[how]), gallery, name="poor")
    results = vfr.identify_all(copies(strangers(0, 40), tmp_path / "others", SPOILT[how]), gallery)
    assert sum(bool(each.name) for each in results) <= 1


def test_enrolment_says_why_it_refuses(tmp_path):
    photos = copies(strangers(0, 8), tmp_path, SPOILT["blurred"])
    results = vfr.enroll(photos, tmp_path / "g.vfr", name="poor", models=ARCFACE)
    assert sum("too blurred" in (each.message or "") for each in results) >= 7


@pytest.mark.parametrize("how", SPOILT)
def test_poor_faces_form_no_person(tmp_path, how):
    index = vfr.Index(tmp_path / "i.vfrx", tmp_path / "g.vfr", ARCFACE)
    index.add(copies(strangers(0, 24), tmp_path / "indexed", SPOILT[how]))
    faces = [face for each in index.search() for face in each.appearances]
    assert len(faces) >= 10
    # A face that is too poor for any group is named by its own id.
    ((largest, size),) = Counter(each.group or each.id for each in faces).most_common(1)
    assert size <= 2
    index.enroll(largest, "poor")
    others = copies(strangers(24, 24), tmp_path / "others", SPOILT[how])
    assert sum(bool(each.name) for each in vfr.identify_all(others, index.gallery)) <= 1


@pytest.mark.parametrize("degrees", [-30, 20, 30])
def test_tilted_heads_are_named(sixteen, tmp_path, degrees):
    warp = cv2.getRotationMatrix2D((125, 125), degrees, 1)
    photos = [min(person.iterdir()) for person in people("probe", 16)]
    tilted = copies(photos, tmp_path, lambda image: cv2.warpAffine(image, warp, (250, 250)))
    results = zip(vfr.identify_all(tilted, sixteen), photos, strict=True)
    assert sum(result.name == photo.parent.name for result, photo in results) >= 15


def test_calibrating_on_somebody_enrolled_changes_nothing(sixteen, tmp_path):
    gallery, person = shutil.copy(sixteen, tmp_path), people("probe", 1)[0]
    with pytest.raises(vfr.VfrError, match=f"not all are strangers: {person.name} in"):
        vfr.calibrate([*strangers(0, 30), min(person.iterdir())], gallery)
    assert vfr.identify(min(person.iterdir()), gallery).name == person.name
