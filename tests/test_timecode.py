from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.extras import needs_otio
from vfr.errors import SettingsError
from vfr.spans import joined, overlap
from vfr.timecode import Timebase, seconds_of

RATES = [("24000/1001", ":"), ("25/1", ":"), ("30000/1001", ":"), ("30000/1001", ";")]


@needs_otio
@pytest.mark.parametrize(("rate", "mark"), [*RATES, ("60000/1001", ";")])
@given(frame=st.integers(0, 1_000_000) | st.sampled_from([1799, 1800, 17981, 17982]))
def test_timecode_is_opentimelineios_and_is_read_back(rate, mark, frame):
    from opentimelineio import opentime

    base, speed = Timebase.of(rate, start := f"09:59:00{mark}10"), float(Fraction(rate))
    time = opentime.from_timecode(start, speed) + opentime.RationalTime(frame, speed)
    assert base.timecode(frame) == opentime.to_timecode(time, speed, mark == ";")
    assert base.frame(seconds_of(base.timecode(frame), base)) == frame


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        *(("62.5", 62.5), ("1:02.5", 62.5), ("1:02,5", 62.5), (" 1:01:02 ", 3662), ("5", 5)),
        *(("50f", 2), ("10:00:00:05", 0.2), ("10:01:00;00", 60)),
    ],
)
def test_times_as_they_are_typed(text, seconds):
    assert seconds_of(text, Timebase.of("25/1", "10:00:00:00")) == seconds


@pytest.mark.parametrize(
    "time", ["noon", "", "-1", "nan", "1e9", "1:2:3:4", "00:00:00:30", "00:01:00;00", "٣", -1.0]
)
def test_what_is_no_time_is_refused(time):
    with pytest.raises(SettingsError):
        seconds_of(time, Timebase.of("30000/1001", "00:00:00;00"))


def test_timecode_passes_midnight():
    base = Timebase.of("25/1", "23:59:59:00")
    assert (base.timecode(30), seconds_of("00:00:00:05", base)) == ("00:00:00:05", 1.2)


SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9)).map(lambda s: (s[0], sum(s))))


@given(SPANS, SPANS)
def test_spans_are_sets_of_times(ours, theirs):
    def ticks(spans):
        return sorted(tick for span in spans for tick in range(*span))

    assert ticks(joined(ours)) == sorted(set(ticks(ours)))
    both = sorted(set(ticks(ours)) & set(ticks(theirs)))
    assert ticks(overlap(joined(ours), joined(theirs))) == both
