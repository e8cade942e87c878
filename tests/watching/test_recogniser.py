from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import numpy as np
import pytest

import vfr
from tests.faces import scene
from vfr.errors import SettingsError


def test_pushed_frames_give_enter_identified_and_leave(demo):
    recogniser, buffer, events = vfr.Recogniser(demo / "gallery.vfr"), scene(), []
    for step in range(120):
        buffer[:] = (
            scene((5 if step < 40 else 35, 1, 140 + step % 40, 120, 1.5)) if step < 70 else scene()
        )
        events += recogniser.push(buffer, step / 25)
    assert recogniser.flush() == []
    assert [(each.event, each.track, each.name) for each in events] == [
        ("enter", 1, None),
        ("identified", 1, "person05"),
        ("leave", 1, "person05"),
        ("enter", 2, None),
        ("leave", 2, None),
    ]
    assert [events[index].time for index in (0, 2, 3, 4)] == pytest.approx([0, 1.56, 1.6, 2.76])


def test_two_faces_in_view_never_share_a_name(demo):
    recogniser, both = (
        vfr.Recogniser(demo / "gallery.vfr"),
        scene((5, 1, 80, 120, 1.3), (5, 3, 240, 120, 1.3)),
    )
    events = [event for step in range(20) for event in recogniser.push(both[..., 0], step / 25)]
    assert [each.event for each in events] == ["enter", "enter", "identified"]


@pytest.mark.parametrize(
    ("image", "seconds"),
    [
        (np.zeros((9, 9, 3)), 2),
        (np.zeros((9, 9, 5), np.uint8), 2),
        (None, 2),
        (scene(), 1),
        (scene(), np.nan),
    ],
)
def test_bad_frames_are_refused(demo, image, seconds):
    recogniser = vfr.Recogniser(demo / "gallery.vfr")
    recogniser.push(scene(), 1)
    with pytest.raises(SettingsError):
        recogniser.push(image, seconds)


def test_threads_that_share_a_recogniser_take_turns(demo):
    recogniser, times = vfr.Recogniser(demo / "gallery.vfr"), count()

    def push(_):
        with suppress(SettingsError):  # another thread came first with a later time
            return recogniser.push(scene((5, 1, 150, 120, 1.5)), next(times) / 25)
        return []

    with ThreadPoolExecutor(4) as pool:
        events = [event for own in pool.map(push, range(200)) for event in own]
    assert [each.event for each in events + recogniser.flush() if each.event != "identified"] == [
        "enter",
        "leave",
    ]
