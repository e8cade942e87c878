"""Appearances as CSV, and boxes in MOTChallenge form."""

from collections.abc import Iterable
from pathlib import Path

from vfr.media import frame_times
from vfr.report.files import Kind, write_table, writing_text
from vfr.report.subjects import InView, subjects_of
from vfr.results import Identification

MOT = Kind("a MOTChallenge file", rb"(-?[\d.]+, ?){8}")
_COLUMNS = (
    *("source", "status", "track", "person", "name", "label"),
    *("start", "end", "duration", "score", "confidence", "reason", "message", "start_offset"),
)


def write_csv(results: Iterable[Identification], path: Path) -> None:
    """A row an appearance. A probe with none still has a row, whose status says why."""
    rows = (
        {"source": result.source, "status": result.status, "message": result.message}
        | {"start_offset": result.start_offset and round(result.start_offset, 3)}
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
        each.to_json() | {"person": people[each.track], "duration": round(each.end - each.start, 3)}
        for each in result.appearances
    ]


def write_mot(result: Identification, path: Path) -> None:
    """A line a face a frame. Frames and pixels count from 1, and the id is the CSV's `person`."""
    in_view = InView(subjects_of(result))
    times = frame_times(result.source) if result.appearances else []
    with writing_text(path) as file:
        for frame, time in enumerate(times, start=1):
            for subject, appearance in in_view.at(time):
                x, y, width, height = appearance.box_at(time)
                box = f"{x + 1:.2f},{y + 1:.2f},{width:.2f},{height:.2f}"
                file.write(f"{frame},{subject.number},{box},1,-1,-1,-1\n")
