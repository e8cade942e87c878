"""Notice footage that lies on its side or head, with no tag to say so."""

from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from vfr.detectors import Detector
from vfr.media import open_clip
from vfr.pipeline.crop import quality
from vfr.records import Image

_TURNS = ("", "a quarter anticlockwise", "half way round", "a quarter clockwise")
# Of so many first frames, one in so many is tried, for faces of at least this share of it.
_FRAMES, _STEP, _SMALLEST = 61, 20, 1 / 10
_SIDE = 1024  # pixels, which are plenty for those


def turning_advice(path: Path, detector: Detector) -> str | None:
    """If the clip's opening shows faces twice as well when it is turned."""

    def best(image: Image) -> float:
        rough = detector.scan(image, max(_SMALLEST * min(image.shape[:2]), 20), thorough=True)
        faces = (detector.measure(image, each.box) for each in rough)
        sure = (face for face in faces if face and face.score >= detector.sure)
        return max((face.score**4 * quality(face) for face in sure), default=0.0)

    (clip := open_clip(path)).side = _SIDE
    with closing(clip.frames()) as frames:
        images = (frame.image for frame in islice(frames, 0, _FRAMES, _STEP))
        merits = np.sum([[best(np.rot90(each, n).copy()) for n in range(4)] for each in images], 0)
    if merits.max() > 2 * merits[0]:
        return f"the picture is not upright; turn it {_TURNS[merits.argmax()]}"
    return None
