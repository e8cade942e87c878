"""`identify` beside the decoder and the usual loops."""

from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

import cv2
import numpy as np

import vfr
from timing import baselines
from timing.inputs import RECIPES, Inputs
from timing.process import Cost, command
from vfr.jobs import cores
from vfr.media import frame_times
from vfr.networks.runtimes import run

Rows = Iterator[tuple[object, ...]]
_MOST_DECODED = 1440  # frames; the long videos repeat their packets


def decoding(video: Path, most: int | None = _MOST_DECODED) -> float:
    return len(frame_times(video)) / baselines.decode_alone(video, most)


def identify(inputs: Inputs, video: Path, *more: object, repeats: int = 1) -> Cost:
    gallery = inputs.galleries["neural"]
    return command("identify", video, "--gallery", gallery, *more, repeats=repeats)


def real(inputs: Inputs, sface: Path | None) -> Rows:
    """Real footage"""
    patch = np.zeros((20, 3, 112, 112), np.float32)
    ours, theirs = (
        _seconds(path, patch) if path else None
        for path in (vfr.Gallery(inputs.casts).recipe().feature.verified_path(), sface)
    )
    yield (
        *("Video", "Decode alone", "`identify`", "Of decode speed"),
        *("Cores busy", "Serial", "Embeddings a minute", "With SFace, expected"),
    )
    videos = inputs.edited | {
        "crowd, 27 s": inputs.crowd,
        "friends_a, 720p with grain": inputs.grainy,
    }
    for name, video in videos.items():
        repeats, minutes = 3 if video == inputs.crowd else 1, frame_times(video)[-1] / 60
        decode, now = decoding(video), identify(inputs, video, repeats=repeats)
        more = theirs and now.embeddings * (theirs - ours) / (now.cpu / now.seconds)
        yield (
            *(name, f"{decode:.1f} s", f"{now.seconds:.1f} s", f"{decode / now.seconds:.0%}"),
            *(f"{now.cpu / now.seconds:.2f} of {cores()}", f"{now.seconds - now.parallel:.2f} s"),
            *(round(now.embeddings / minutes), more and f"{now.seconds + more:.1f} s"),
        )
    yield (
        f"One embedding on one core: {1000 * ours:.1f} ms",
        theirs and f"{1000 * theirs:.1f} ms with SFace's shape",
    )


def skims(inputs: Inputs) -> Rows:
    """`--shortest 5`"""
    yield "Video", "Decode alone", "Skim", "Against decode alone", "People of 5 s found"
    for name, video in (inputs.edited | {"Talker, 1080p with grain, 10 min": inputs.large}).items():
        decode = decoding(video, 360 if video == inputs.large else _MOST_DECODED)
        skim, found = identify(inputs, video, "--shortest", 5).seconds, None
        if clip := inputs.clips.get(name):
            fine, rough = (vfr.identify(clip, inputs.casts, shortest=each) for each in (0.5, 5))
            lasting = {each.name for each in fine.appearances if each.end - each.start >= 5} - {
                None
            }
            found = f"{len(lasting & {each.name for each in rough.appearances})} of {len(lasting)}"
        yield name, f"{decode:.1f} s", f"{skim:.1f} s", f"{decode / skim:.1f}×", found


def loops(inputs: Inputs, peer: Path | None) -> Rows:
    """Frames a second, beside the usual loops"""
    yield (
        "Video",
        "Decode alone",
        "Haar loop",
        "`classic`",
        "Neural loop",
        "`face_recognition`",
        "`neural`",
    )
    recipe = vfr.Gallery(inputs.galleries["neural"]).recipe()
    for name, video in {
        "friends_a": inputs.edited["friends_a"],
        "Easy 480p, 1 min": inputs.easy,
    }.items():
        frames, repeats = len(frame_times(video)), 3 if video == inputs.easy else 1
        decode = np.median([baselines.decode_alone(video, 1800) for _ in range(repeats)])
        haar, neural = baselines.haar_loop(video, 25, 40), baselines.neural_loop(video, recipe, 90)
        other = peer and baselines.face_recognition_loop(video, peer, 10)
        words = "identify", video, "--gallery"
        classic, ours = (
            frames / command(*words, inputs.galleries[each], repeats=repeats).seconds
            for each in RECIPES
        )
        yield (
            *(name, f"{decode:.0f}", f"{haar:.1f}"),
            f"{classic:.0f} ({classic / decode:.0%}; {classic / haar:.0f}×)",
            *(f"{neural:.1f}", other and f"{other:.1f} ({ours / other:.0f}× slower)"),
            f"{ours:.0f} ({ours / decode:.0%}; {ours / neural:.0f}×)",
        )


def _seconds(network: Path, patches: np.ndarray) -> float:
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    run(network, patches[:1])
    start = perf_counter()
    run(network, patches)
    seconds = (perf_counter() - start) / len(patches)
    cv2.setNumThreads(threads)
    return seconds
