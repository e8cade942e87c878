"""Appearances, cast lists and totals as CSV, and boxes in MOTChallenge form."""

from collections.abc import Iterable
from pathlib import Path

from vfr.media import frame_times
from vfr.media.content import unchanged
from vfr.report.files import Kind, write_table, writing_text
from vfr.report.subjects import InView, Role, cast_of, subjects_of
from vfr.results import Identification

MOT = Kind("a MOTChallenge file", rb"(-?[\d.]+, ?){8}")
_COLUMNS = (
    *("source", "status", "track", "person", "name", "label"),
    *("start", "end", "duration", "score", "confidence", "reason", "message", "start_offset"),
    *("start_frame", "end_frame", "start_timecode", "end_timecode", "frame_rate"),
    *("id", "group", "confirmed", "inferred"),
)
_ROLE_COLUMNS = "name", "label", "screen_time", "appearances", "confirmed"


def write_csv(results: Iterable[Identification], path: Path) -> None:
    """A row an appearance. A probe with none still has a row, whose status says why."""
    rows = (
        {"source": result.source, "status": result.status, "message": result.message}
        | {"start_offset": result.start_offset and round(result.start_offset, 3)}
        | {"frame_rate": result.timebase and round(float(result.timebase.rate), 3)}
        | row
        for result in results
        for row in _rows(result) or [{}]
    )
    write_table(path, _COLUMNS, ([row.get(column) for column in _COLUMNS] for row in rows))


def _rows(result: Identification) -> list[dict[str, object]]:
    people = {
        each.track: subject.number
        for subject in subjects_of(result)
        for each in subject.appearances
    }
    return [
        each.to_json()
        | {"person": people[each.track], "duration": round(each.end - each.start, 3)}
        | {"confirmed": str(each.confirmed).lower(), "inferred": str(each.inferred).lower()}
        for each in result.appearances
    ]


def write_cast(results: Iterable[Identification], path: Path) -> None:
    """A row a person in a file."""
    rows = (
        [result.source, result.status, *_cells(role), round(role.appearances[0].start, 3)]
        for result in results
        for role in cast_of([result])
    )
    write_table(path, ("source", "status", *_ROLE_COLUMNS, "first_seen"), rows)


def write_totals(results: Iterable[Identification], path: Path) -> None:
    """A row a person."""
    rows = ([*_cells(role), role.files] for role in cast_of(results))
    write_table(path, (*_ROLE_COLUMNS, "files"), rows)


def _cells(role: Role) -> tuple[object, ...]:
    counts = len(role.appearances), sum(each.confirmed for each in role.appearances)
    return role.name, role.label, round(role.seconds, 3), *counts


def write_mot(result: Identification, path: Path) -> None:
    """A line a face a frame. Frames and pixels count from 1, and the id is the CSV's `person`."""
    in_view = InView(subjects_of(result))
    times = frame_times(unchanged(result.source, result.content)) if result.appearances else []
    with writing_text(path) as file:
        for frame, time in enumerate(times, start=1):
            for subject, appearance in in_view.at(time):
                x, y, width, height = appearance.box_at(time)
                box = f"{x + 1:.2f},{y + 1:.2f},{width:.2f},{height:.2f}"
                file.write(f"{frame},{subject.number},{box},1,-1,-1,-1\n")
