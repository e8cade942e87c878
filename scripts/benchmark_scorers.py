"""Time the scorers on one core, in CPU seconds.

python scripts/benchmark_scorers.py YaleB_32x32.mat [--feature lbp]

Extended Yale B has 64 faces a person, so slightly turned and shifted copies stand in for frames.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from time import process_time
from typing import Any

import cv2
import numpy as np
from scipy.io import loadmat
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits

from vfr.features import FEATURES
from vfr.records import Box, Crop, Face, FaceSet, Floats, Image
from vfr.scorers import SCORERS
from vfr.scorers.base import FrameModel
from vfr.scorers.solvers.dictionary import Dictionary
from vfr.scorers.sparse import LassoModel
from vfr.vectors import unit

PEOPLE, FRAMES, BATCH, SIDE = 25, 300, 64, 32
PHOTOS = 12  # a person, against Lasso: few enough that the dictionary is exact


def timed(job: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = process_time()
    return job(*arguments), process_time() - start


def load_people(path: Path) -> list[Image]:
    data, rng = loadmat(path), np.random.default_rng(0)
    images, labels = data["fea"].reshape(-1, SIDE, SIDE).mT.astype(np.uint8), data["gnd"].ravel()
    return [rng.permutation(images[labels == person + 1]) for person in range(PEOPLE)]


def as_video(images: Image, feature_name: str, count: int) -> Floats:
    feature, rng, patches = FEATURES[feature_name](), np.random.default_rng(0), []
    for image in images[rng.integers(len(images), size=count)]:
        turn = cv2.getRotationMatrix2D(rng.uniform(0, SIDE, 2), rng.normal(0, 3), 1)
        moved = cv2.warpAffine(image, turn, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)
        crop = Crop(cv2.cvtColor(moved, cv2.COLOR_GRAY2BGR), Face(Box(0, 0, SIDE, SIDE)))
        patches.append(feature.patch(crop))
    return feature.describe(np.stack(patches))


class LassoLoop:
    """Stands in for a dictionary, and solves each frame's lasso with scikit-learn."""

    def __init__(self, dictionary: Dictionary, tuned: bool) -> None:
        self.atoms, self.ridge = dictionary.atoms, dictionary.ridge
        # Tuned, it works on the principal axes as we do, and is given the Gram matrix.
        self.basis = np.eye(len(dictionary.axes)) if tuned else dictionary.axes.astype(float)
        self.columns = np.asfortranarray((dictionary.atoms @ self.basis).T)
        self.gram = self.columns.T @ self.columns if tuned else False

    def lasso(self, targets: Floats, penalty: float, _: int, *, positive: bool) -> Floats:
        alpha = penalty / (2 * len(self.columns))
        solver = Lasso(alpha, fit_intercept=False, positive=positive, precompute=self.gram)
        return np.stack([solver.fit(self.columns, frame).coef_ for frame in targets @ self.basis])


def scores_by_loop(model: LassoModel, loop: LassoLoop, frames: Floats) -> Floats:
    targets = model.classes.dictionary.coordinates(unit(frames))
    return -model.misfits(targets, model.code(loop, targets))


def against_lasso(people: list[Image]) -> None:
    rows = [images.reshape(len(images), -1).astype(np.float32) for images in people]
    sets = [FaceSet(person, own[:PHOTOS]) for person, own in enumerate(rows)]
    probes = np.vstack([own[-4:] for own in rows])
    print(f"{len(probes)} probes against {PEOPLE} people × {PHOTOS} photos, pixels")
    print("| Scorer | ms a frame | Speed-up on Lasso | Same label | On tuned Lasso | Same label |")
    for name in ("src", "srlsr", "lslsr", "nnls"):
        model = SCORERS[name]().fit(sets)
        ours, quick = timed(model.score_frames, probes)
        cells = [name, f"{1000 * quick / len(probes):.2f}"]
        for tuned in (False, True):
            loop = LassoLoop(model.classes.dictionary, tuned)
            theirs, slow = timed(scores_by_loop, model, loop, probes)
            cells += [f"{slow / quick:.0f}×", f"{np.sum(ours.argmax(1) == theirs.argmax(1))}"]
        print(f"| {' | '.join(cells)} |", flush=True)


def frame_rates(people: list[Image], feature: str) -> None:
    sets = [FaceSet(person, as_video(own, feature, FRAMES)) for person, own in enumerate(people)]
    probes = as_video(people[0][::-1], feature, BATCH)
    print(f"\n{BATCH} frames against {PEOPLE} people × {FRAMES} frames, {feature}")
    print("| Scorer | Fit, s | Frames/s |")
    for name, kind in SCORERS.items():
        model, fitting = timed(kind().fit, sets)
        score = model.score_frames if isinstance(model, FrameModel) else model.score_set
        print(f"| {name} | {fitting:.1f} | {BATCH / timed(score, probes)[1]:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faces", type=Path, help="Extended Yale B at 32 pixels, as a .mat file")
    parser.add_argument("--feature", default="lbp", choices=["lbp", "pixels", "wavelet"])
    arguments = parser.parse_args()
    people = load_people(arguments.faces)
    # Lasso keeps its default effort, and remarks on that, and on NNLS's lack of a penalty.
    warnings.filterwarnings("ignore", module="sklearn")
    with threadpool_limits(1):
        against_lasso(people)
        frame_rates(people, arguments.feature)


if __name__ == "__main__":
    main()
