"""CMX 3600 edit decision lists. OpenTimelineIO's adapter takes all 29.97 for drop frame."""

from collections.abc import Sequence

from vfr.errors import require
from vfr.report.editors.events import TITLE, Event, require_rates
from vfr.timecode import Timebase

_MOST_EDL_EVENTS = 999


def as_edl(events: Sequence[Event]) -> str:
    """With the comments by which editors find the files."""
    require_rates(events, "an EDL", mixed=False)
    many = f"an EDL holds {_MOST_EDL_EVENTS} events, and there are {len(events)}; use .fcpxml"
    require(len(events) <= _MOST_EDL_EVENTS, many)
    record, place, mode = Timebase(events[0].timebase.rate, 0, events[0].timebase.is_drop), 0, None
    lines = [f"TITLE: {TITLE}"]
    for number, event in enumerate(events, start=1):
        base, frames = event.timebase, event.frames
        if mode != (mode := "DROP FRAME" if base.is_drop else "NON-DROP FRAME"):
            lines.append(f"FCM: {mode}")
        points = [*map(base.timecode, (frames.start, frames.stop))]
        points += map(record.timecode, (place, place + len(frames)))
        lines += ["", f"{number:03}  AX       AA/V  C        {' '.join(points)}"]
        lines += [f"* FROM CLIP NAME: {event.file_name}", f"* SOURCE FILE: {event.url}"]
        for each in event.markers:
            at = record.timecode(place + each.frames.start - frames.start)
            lines.append(f"* LOC: {at} {each.colour:7} {each.label} {each.note}".rstrip())
        place += len(frames)
    return "\r\n".join([*lines, ""])
