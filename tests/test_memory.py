"""A photo's memory does not follow its size."""

import json
import os
import subprocess
import sys
import threading
from functools import partial

import cv2
import numpy as np
import PIL.Image
import pytest

from tests.command import run
from tests.faces import portrait, scene
from tests.shared import ARCFACE, IMAGES, needs_shared
from vfr.detectors import Haar, YuNet
from vfr.gallery.recipe import chosen_recipe
from vfr.memory import Allowance
from vfr.networks import runtimes
from vfr.opencv import resize
from vfr.pipeline.chain import examine
from vfr.records import Box

# `ru_maxrss` would start from that of the test's own process.
_MEASURED = """
import atexit, re, sys
from pathlib import Path
from vfr.cli import main
status = Path("/proc/self/status")
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", status.read_text())[1]))
main()
"""


@pytest.fixture(params=["haar", pytest.param("yunet", marks=needs_shared)])
def detector(request):
    is_haar = request.param == "haar"
    return Haar() if is_haar else chosen_recipe(None, "neural", "", models=ARCFACE).detector


@pytest.mark.parametrize("sifts", [False, True])
def test_faces_of_any_size_are_found_once_wherever_tiles_meet(detector, sifts):
    small = [(5, 1, 60 + 67 * n, 60 + 43 * (n % 5) + 460 * (n % 3), 0.5) for n in range(28)]
    large = [(27, 1, 1000, 1500, 3.2), (27, 1, 560, 1500, 1.5)]
    image = scene(*small, *large, size=(2000, 1800))
    scan = detector.sift if sifts else partial(detector.scan, thorough=True)
    faces = scan(image, 20 if isinstance(detector, Haar) else 12)
    for _, _, x, y, zoom in small + large:
        wanted = Box.around((x, y + 8 * zoom), 80 * zoom)
        assert sum(face.box.iou(wanted) > 0.4 for face in faces) == 1, (x, y)


@needs_shared
def test_a_large_photo_keeps_its_small_faces_at_half_the_pixels(tmp_path, monkeypatch):
    image, places = np.full((3000, 4000, 3), 128, np.uint8), []
    for n, photo in enumerate(sorted(IMAGES.glob("lfw/probe/*/*"))[::25]):
        x, y = 60 + 123 * n, 60 + 571 * n % 2800
        image[y : y + 50, x : x + 50] = resize(cv2.imread(str(photo)), 50, 50)  # a face of 22
        places.append(Box.around((x + 25, y + 25), 22))
    cv2.imwrite(str(tmp_path / "a.jpg"), image)
    found, pixels = found_and_scanned(tmp_path / "a.jpg", monkeypatch)
    assert [sum(map(place.coincides, found)) for place in places] == [1] * 32
    assert pixels < 9e6  # a thorough scan takes twice that


@needs_shared
def test_a_large_photo_with_no_tiny_face_is_scanned_roughly(tmp_path, monkeypatch):
    image, places = np.full((3000, 4000, 3), 128, np.uint8), []
    photos = sorted(IMAGES.glob("lfw/probe/*/*"))[::200]
    for x, side, photo in zip((0, 200, 600, 1500), (120, 300, 800, 2400), photos, strict=True):
        head = cv2.imread(str(photo))[40:210, 40:210]  # without the bystanders
        image[500 : 500 + side, x : x + side] = resize(head, side, side)
        places.append(Box.around((x + side / 2, 500 + side / 2), 0.62 * side))
    cv2.imwrite(str(tmp_path / "a.jpg"), image)
    found, pixels = found_and_scanned(tmp_path / "a.jpg", monkeypatch)
    assert [sum(place.iou(box) > 0.4 for box in found) for place in places] == [1] * 4
    assert pixels < 3.5e6


def found_and_scanned(photo, monkeypatch):
    pixels, detect = [], YuNet._detect

    def counted(self, image, least):
        pixels.append(image.size // 3)
        return detect(self, image, least)

    monkeypatch.setattr(YuNet, "_detect", counted)
    tracks = examine(photo, chosen_recipe(None, "neural", "", models=ARCFACE).front_end).tracks
    return [Box(*each.trajectory[0, 1:]) for each in tracks], sum(pixels)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_large_photos_are_read_in_700_mb(either_gallery, tmp_path):
    photo = PIL.Image.new("RGB", (13_000, 9_000), (48,) * 3)
    photo.paste(PIL.Image.fromarray(portrait(5)).resize((480, 480)), (7000, 5000))
    photo.save(tmp_path / "a.png", compress_level=1)
    photo.crop((5000, 3000, 13_000, 9_000)).save(tmp_path / "b.jpg", progressive=True)
    words = "identify", tmp_path, "--gallery", either_gallery, "--json"
    models = {"VFR_MODELS": str(ARCFACE)} if ARCFACE.is_dir() else {}
    command = sys.executable, "-c", _MEASURED, *words
    done = subprocess.run(command, capture_output=True, check=True, env=os.environ | models)
    *lines, peak = done.stdout.splitlines()
    assert [len(json.loads(line)["appearances"]) for line in lines] == [1, 1]
    assert int(peak) * 1024 < 700e6


def test_a_thread_waits_for_others_memory_but_not_for_its_own():
    allowance, entered = Allowance(10), threading.Event()

    def take():
        with allowance.holding(2):
            entered.set()

    with allowance.holding(9), allowance.holding(9):
        threading.Thread(target=take, daemon=True).start()
        assert not entered.wait(0.1)
    assert entered.wait(10)


@needs_shared
def test_running_out_of_memory_blames_no_model(neural_gallery, demo, monkeypatch):
    def exhaust(*_):
        raise cv2.error("(-4:Insufficient memory) Failed to allocate 3994255360 bytes")

    monkeypatch.setattr(runtimes, "_for_shape", exhaust)
    result = run("identify", demo / "stranger.mp4", "--gallery", neural_gallery)
    assert result.exit_code == 1
    assert "out of memory" in result.stderr and "models.toml" not in result.stderr
