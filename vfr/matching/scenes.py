"""What a scene says of who is who, beside the faces: their hair and clothes."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vfr.features.context import likeness
from vfr.matching.calibration import DIFFERENT, Calibrator
from vfr.matching.models import Models
from vfr.records import Floats, Track

# A scene is at most so many seconds, and so many tracks.
_SCENE_SECONDS, _SCENE_TRACKS = 60.0, 48
# In nats: for each unit of likeness beyond that of the scene's different people, and at most.
_SLOPE, CONTEXT = 25.0, 6.0
_QUANTILE = 0.75  # at which their likeness is taken
# Within a shot, one person's good faces match by so many nats more than a look-alike's do.
LOOK_ALIKE = 8.0


def context_evidence(
    tracks: Sequence[Track], calibrator: Calibrator, most: float
) -> dict[int, dict[int, float]]:
    """For tracks that are near in time, by their places: log odds of one person to two."""
    found: dict[int, dict[int, float]] = defaultdict(dict)
    seen = {at: each.context for at, each in enumerate(tracks) if each.context is not None}
    order, step = sorted(seen, key=lambda at: tracks[at].start), _SCENE_TRACKS // 2
    for start in range(0, max(len(order) - step, 1), step):
        if len(scene := order[start : start + _SCENE_TRACKS]) > 1:
            alike = likeness([seen[at] for at in scene])
            odds = _in_scene([tracks[at] for at in scene], alike, calibrator).clip(max=most)
            for one, other in np.argwhere(odds).tolist():
                found[scene[one]][scene[other]] = float(odds[one, other])
    return found


def _in_scene(tracks: Sequence[Track], alike: Floats, calibrator: Calibrator) -> Floats:
    starts, ends = np.array([(each.start, each.last_seen) for each in tracks]).T
    gaps = np.maximum(starts[:, None] - ends, starts - ends[:, None])
    models = Models.of([each.template for each in tracks])
    is_near = (gaps < _SCENE_SECONDS) & ~np.eye(len(tracks), dtype=bool)
    are_two = is_near & ((gaps <= 0) | (calibrator.compare(models, models) < DIFFERENT))
    # Among uniforms, people who are known to differ are as alike as anybody. Where nobody is known
    # to differ, there may be uniforms.
    usual = np.quantile(alike[are_two], _QUANTILE) if are_two.any() else 1.0
    odds = _SLOPE * np.maximum(alike - usual, 0)
    shots, weights = np.array([(each.shot, each.weight) for each in tracks]).T
    is_good = weights >= 1
    odds -= LOOK_ALIKE * (shots[:, None] == shots) * np.outer(is_good, is_good)
    return odds * (is_near & (gaps > 0))
