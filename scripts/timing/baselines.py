"""What vfr is measured against. Each gives frames a second, with no start-up counted."""

import subprocess
import tempfile
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from time import perf_counter

import av
import cv2
import numpy as np

from vfr.features.embedding import similarity_transform
from vfr.gallery.recipe import Recipe
from vfr.opencv import quiet_opencv
from vfr.records import Image

_FACE_RECOGNITION = """
import sys, time, face_recognition, numpy
frames = numpy.load(sys.argv[1])
start = time.perf_counter()
for frame in frames:
    face_recognition.face_encodings(frame, face_recognition.face_locations(frame, 0))
print(len(frames) / (time.perf_counter() - start))
"""


def decode_alone(video: Path, most: int | None = None) -> float:
    start = perf_counter()
    with av.open(str(video)) as container:
        container.streams.video[0].codec_context.thread_type = "AUTO"
        frames = sum(1 for _ in islice(container.decode(video=0), most))
    return frames / (perf_counter() - start)


def haar_loop(video: Path, people: int, frames: int) -> float:
    """The usual loop: Viola-Jones and OpenCV's LBPH, with ten pictures a person."""
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")
    model = cv2.face.LBPHFaceRecognizer.create()
    pictures = np.random.default_rng(0).integers(0, 255, (10 * people, 100, 100), np.uint8)
    model.train(list(pictures), np.arange(len(pictures)) // 10)

    def recognise(image: Image) -> None:
        grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
        for x, y, w, h in cascade.detectMultiScale(grey, 1.1, minSize=(len(grey) // 16,) * 2):
            model.predict(cv2.resize(grey[y : y + h, x : x + w], (100, 100)))

    return _loop(video, recognise, frames)


def neural_loop(video: Path, recipe: Recipe, frames: int) -> float:
    """vfr's own two networks on every frame, with all cores, detecting at up to 800 px."""
    feature, weights = recipe.feature, str(recipe.detector.verified_path())
    with quiet_opencv():
        detector = cv2.FaceDetectorYN.create(weights, "", (64, 64), 0.7)
        network = cv2.dnn.readNetFromONNX(str(feature.verified_path()))

    def recognise(image: Image) -> None:
        scale = min(800 / image.shape[1], 1)
        small = cv2.resize(image, None, fx=scale, fy=scale)
        detector.setInputSize(small.shape[1::-1])
        _, faces = detector.detect(small)
        for face in () if faces is None else faces:
            warp = similarity_transform(
                face[4:14].reshape(5, 2) / scale, np.array(feature.template)
            )
            patch = cv2.warpAffine(image, warp, (feature.size,) * 2)
            blob = cv2.dnn.blobFromImage(patch, 1 / feature.scale, mean=feature.mean, swapRB=True)
            network.setInput(blob)
            network.forward()

    return _loop(video, recognise, frames)


def face_recognition_loop(video: Path, python: Path, frames: int) -> float:
    """In an interpreter that has that package. It is spared decoding and upsampling."""
    with av.open(str(video)) as container, tempfile.TemporaryDirectory() as folder:
        pictures = [
            each.to_ndarray(format="rgb24") for each in islice(container.decode(video=0), frames)
        ]
        np.save(path := Path(folder) / "frames.npy", pictures)
        return float(
            subprocess.check_output([python, "-W", "ignore", "-c", _FACE_RECOGNITION, path])
        )


def _loop(video: Path, recognise: Callable[[Image], None], frames: int) -> float:
    start = perf_counter()
    with av.open(str(video)) as container:
        pictures = islice(container.decode(video=0), frames)
        done = [recognise(picture.to_ndarray(format="bgr24")) for picture in pictures]
    return len(done) / (perf_counter() - start)
