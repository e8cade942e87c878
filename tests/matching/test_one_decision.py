"""`identify`, `search` and `watch` give the same names on the same clips, at matching rates."""

import numpy as np
import pytest

import vfr
from tests.shared import ARCFACE, VIDEO, needs_shared
from vfr.demo import film, write_clip
from vfr.media import Pace, open_clip
from vfr.store.database import Database
from vfr.store.index import FORMAT
from vfr.watching.recogniser import SHARE_OF_RATE

pytestmark = pytest.mark.slow
RATE = 0.01


def by_identify(clips, gallery, rate=RATE):
    results = vfr.identify_all(clips, gallery, false_accept=rate)
    return {
        (each.source, a.name, a.start, a.end)
        for each in results
        for a in each.appearances
        if a.name
    }


def by_search(clips, gallery, folder):
    (index := vfr.Index(folder / "index.vfrx", gallery)).add(clips)
    with Database(index.path, FORMAT).reading() as tables:
        faces = tables.count_tracks()
    # Everybody has one template. A search divides its rate among a person's share of the faces.
    people = index.gallery.people()
    rate = RATE * max(faces / len(people), 1)
    results = [each for person in people for each in index.search(person.name, false_accept=rate)]
    return {(each.source, a.name, a.start, a.end) for each in results for a in each.appearances}


def by_watch(clips, gallery):
    recogniser, names = vfr.Recogniser(gallery, false_accept=RATE / SHARE_OF_RATE), set()
    for clip in clips:
        frames = open_clip(clip).frames(Pace())
        events = [event for frame in frames for event in recogniser.push_frame(frame)]
        names |= {(clip, event.name) for event in events + recogniser.flush() if event.name}
    return names


def untimed(appearances):
    return {each[:2] for each in appearances}


def test_on_cuts_twins_and_strangers(either_gallery, tmp_path):
    def take(person):
        return list(film(person, [1], 1))

    def beside(*people):
        return map(np.hstack, zip(*map(take, people), strict=True))

    clips = {
        "cuts": take(5) + take(35) + take(22) + take(5),
        "twins": beside(27, 27),
        "three": beside(6, 35, 34),
        "stranger": take(35),
    }
    paths = [write_clip(tmp_path / f"{name}.mp4", frames) for name, frames in clips.items()]
    identified = by_identify(paths, either_gallery)
    assert len(identified) >= 6
    assert by_search(paths, either_gallery, tmp_path) == identified
    assert by_watch(paths, either_gallery) == untimed(identified)


@needs_shared
def test_on_people_who_walk_among_others(tmp_path):
    people = sorted((VIDEO / "chokepoint_walk").iterdir())[:9]
    for person in people[:6]:
        vfr.enroll(person / "near.mp4", tmp_path / "g.vfr", name=person.name, models=ARCFACE)
    clips = [(person / "near.mp4").absolute() for person in people]
    identified = by_identify(clips, gallery := tmp_path / "g.vfr")
    assert len(identified) >= 6
    assert by_search(clips, gallery, tmp_path) == identified
    # Watching judges a track before its end, so a face at the threshold may fall on either side.
    strict, lenient = (untimed(by_identify(clips, gallery, RATE * each)) for each in (0.2, 5))
    assert len(strict) >= 6 and strict <= by_watch(clips, gallery) <= lenient
