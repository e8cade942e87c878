"""Results made up for the outputs to show, so that no test here depends on recognition."""

from pathlib import Path

import cv2
import numpy as np

from vfr.results import Appearance, Identification, Reason

AWKWARD_NAMES = [
    "<script>",
    "=1+1",
    "a --> b",
    "Zoë 李",
    '"><img src=x onerror=alert(1)>',
    "<i>R&amp;D</i> {\\an8}\\N",
    "O'Neil, {{ 7*7 }}",
    "محمد",
]
PORTRAIT = cv2.imencode(".jpg", np.full((96, 96, 3), 128, np.uint8))[1].tobytes()


def appearance(track, label, start, end, box=(40, 40, 30, 30), speed=0, template=(1.0, 0.0)):
    """Its box moves right by `speed` pixels a second. A label "unknown..." makes a stranger."""
    name = None if label.startswith("unknown") else label
    last = max(start, end - 0.01)
    x, *rest = box
    return Appearance(
        track=track,
        name=name,
        label=label,
        start=start,
        end=end,
        score=-1.5,
        confidence=0.9,
        reason=None if name else Reason.NO_MATCH,
        candidates=(),
        trajectory=np.array([[start, x, *rest], [last, x + speed * (last - start), *rest]]),
        portrait=PORTRAIT,
        template=np.asarray(template),
    )


def result(*spans, source="clip.mp4", duration=10.0, status="ok", message=None):
    """Each span is the arguments of an `appearance`, after the track."""
    appearances = tuple(appearance(track, *span) for track, span in enumerate(spans, start=1))
    return Identification(
        Path(source), status, message, duration, (128, 96), appearances=appearances
    )


def awkward(**how):
    """A second of each awkward name."""
    return result(*((name, start, start + 1) for start, name in enumerate(AWKWARD_NAMES)), **how)
