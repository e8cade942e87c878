"""`identify` beside the decoder and the usual loops."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2

import vfr
from timing import baselines
from timing.inputs import RECIPES, Inputs
from timing.process import command
from vfr.jobs import cores
from vfr.media import frame_times

Rows = Iterator[tuple[object, ...]]
_EDITED = {"herapheri": 360, "avengers": 480, "friends_a": 720, "call": 720, "club": 720}
_SECONDS = 120


def decoding(video: Path) -> float:
    """Seconds. The videos repeat their packets, so the first minute tells."""
    return len(frame_times(video)) / baselines.decode_alone(video, 1500)


def identify(inputs: Inputs, video: Path, *more: object, recipe: str = "neural") -> float:
    return command("identify", video, "--gallery", inputs.gallery(recipe), *more).seconds


def edited(inputs: Inputs) -> Rows:
    yield "Video", "Decode alone", "`identify`", "Of decode speed", "Skim", "Of decode speed"
    for name, lines in _EDITED.items():
        decode = decoding(video := inputs.looped(inputs.clips[name], _SECONDS))
        times = identify(inputs, video), identify(inputs, video, "--shortest", 5)
        yield f"{name}, {lines}p", f"{decode:.1f} s", *_beside(decode, times)


def talker(inputs: Inputs) -> Rows:
    yield "Video", "Decode alone", "`classic`", "Of decode speed", "`neural`", "Of decode speed"
    for size, seconds in {"480p": _SECONDS, "1080p": _SECONDS // 2}.items():
        for kind in ("steady", "jumpy"):
            decode = decoding(video := inputs.talker(size, kind, seconds))
            times = [identify(inputs, video, recipe=recipe) for recipe in RECIPES]
            yield f"{size}, {kind}", f"{decode:.1f} s", *_beside(decode, times)


def loops(inputs: Inputs, peer: Path | None) -> Rows:
    yield "", "Frames a second", "vfr's", "vfr is faster by"
    video = inputs.looped(inputs.clips["friends_a"], _SECONDS // 2)
    classic, neural = (len(frame_times(video)) / identify(inputs, video, recipe=r) for r in RECIPES)
    recipe = vfr.Gallery(inputs.gallery()).recipe()
    cv2.setNumThreads(cores())  # as in any other program
    rates = [
        ("The Haar loop, and `classic`", baselines.haar_loop(video, 10, 15), classic),
        ("The neural loop, and `neural`", baselines.neural_loop(video, recipe, 60), neural),
    ]
    cv2.setNumThreads(1)
    if peer:
        rate = baselines.face_recognition_loop(video, peer, 10)
        rates.append(("`face_recognition`, and `neural`", rate, neural))
    for label, theirs, ours in rates:
        yield label, f"{theirs:.1f}", f"{ours:.0f}", f"{ours / theirs:.0f}×"


def _beside(decode: float, times: Iterable[float]) -> list[str]:
    return [cell for each in times for cell in (f"{each:.1f} s", f"{decode / each:.0%}")]
