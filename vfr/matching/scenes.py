"""What a scene says of who is who, beside the faces: hair, clothes and place."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from vfr.features.context import likeness
from vfr.matching.calibration import DIFFERENT, Calibrator
from vfr.matching.models import Models
from vfr.records import Box, Floats, Track

# A scene is at most so many seconds, and so many tracks.
_SCENE_SECONDS, _SCENE_TRACKS = 60.0, 48
# In nats: for each unit of likeness beyond that of the scene's different people; for coming back
# to one's place; and at most.
_SLOPE, _PLACE, CONTEXT = 25.0, 2.0, 6.0
# Faces that score so little are different people. Their likeness is taken at this quantile, and as
# no less than the last.
_TWO_PEOPLE, _QUANTILE, _LEAST_ALIKE = -3.0, 0.75, 0.5
LONGEST_BREAK = 2.0  # seconds out of sight within one appearance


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
    are_two = is_near & ((gaps <= 0) | (calibrator.compare(models, models) < _TWO_PEOPLE))
    # Among uniforms, people who are known to differ are as alike as anybody. Where nobody is known
    # to differ, there may be uniforms.
    usual = np.quantile(alike[are_two], _QUANTILE) if are_two.any() else 1.0
    odds = _SLOPE * np.maximum(alike - max(usual, _LEAST_ALIKE), 0)
    for one, other in np.argwhere((gaps > 0) & (gaps <= LONGEST_BREAK)).tolist():
        old, new = sorted((tracks[one], tracks[other]), key=lambda each: each.start)
        last, first = Box(*old.trajectory[-1, 1:]), Box(*new.trajectory[0, 1:])
        if old.shot == new.shot and last.is_near(first):
            # They follow on, so if their faces differ one has taken the other's place.
            is_other = calibrator.verify(old.template, new.template) < DIFFERENT
            odds[one, other] = 0 if is_other else odds[one, other] + _PLACE
    shots = np.array([each.shot for each in tracks])
    odds -= calibrator.in_one_shot(models) * (shots[:, None] == shots)
    return odds * (is_near & (gaps > 0))
