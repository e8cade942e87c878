"""OpenTimelineIO's own format, and through its adapter the XML that Premiere and Resolve read."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any
from xml.etree import ElementTree

from vfr.errors import require
from vfr.report.editors.events import TITLE, Event, require_rates, xml_document
from vfr.timecode import Timebase

_LIBRARIES = {".otio": ["opentimelineio"], ".xml": ["opentimelineio", "otio_fcp_adapter"]}
_INSTALL = "CMAKE_ARGS=-DPYBIND11_FINDPYTHON=ON pip install 'opentimelineio<0.19' otio-fcp-adapter"


def require_libraries(suffix: str) -> None:
    require(
        all(map(find_spec, _LIBRARIES.get(suffix, ()))),
        f"{suffix} timelines need the extra otio; write .fcpxml or .edl, "
        f"or with a C++ compiler run: {_INSTALL}",
    )


def _timeline(events: Sequence[Event]) -> Any:
    from opentimelineio import opentime, schema

    def span(event: Event, frames: range) -> Any:
        base, rate = event.timebase, float(event.timebase.rate)
        start, length = (
            opentime.RationalTime(n, rate) for n in (base.first + frames.start, len(frames))
        )
        return opentime.TimeRange(start, length)

    def display(base: Timebase) -> dict[str, Any]:
        return {"timecode": {"displayformat": "DF" if base.is_drop else "NDF"}}

    def picture(event: Event) -> dict[str, Any]:
        size = dict(zip(("width", "height"), map(str, event.source.size), strict=True))
        return {"samplecharacteristics": size}

    def clip(event: Event, *, is_picture: bool) -> Any:
        facts = display(event.timebase) | {"media": {"video": picture(event), "audio": {}}}
        media = schema.ExternalReference(
            event.url, span(event, range(event.length)), {"fcp_xml": facts}
        )
        own = schema.Clip(event.file_name, media, span(event, event.frames))
        for each in event.markers if is_picture else ():
            notes = {"fcp_xml": {"comment": each.note}}
            own.markers.append(
                schema.Marker(each.label, span(event, each.frames), each.colour, notes, each.note)
            )
        return own

    first = events[0]
    facts = display(first.timebase) | {"media": {"video": {"format": picture(first)}}}
    start = opentime.RationalTime(0, float(first.timebase.rate))
    timeline = schema.Timeline(TITLE, global_start_time=start, metadata={"fcp_xml": facts})
    for kind in ("Video", "Audio"):
        clips = [clip(each, is_picture=kind == "Video") for each in events]
        timeline.tracks.append(schema.Track(f"{kind[0]}1", clips, kind=kind))
    return timeline


def as_otio(events: Sequence[Event]) -> str:
    return str(_timeline(events).to_json_string())


def as_xml(events: Sequence[Event]) -> str:
    from opentimelineio import adapters

    require_rates(events, "an .xml timeline", mixed=True)
    root = ElementTree.fromstring(adapters.write_to_string(_timeline(events), "fcp_xml"))
    # The adapter counts markers in timecode, where the format counts from a file's first frame.
    for event, item in zip(
        events, root.iterfind(".//sequence/media/video/track/clipitem"), strict=True
    ):
        for point in (*item.iterfind("marker/in"), *item.iterfind("marker/out")):
            point.text = str(int(point.text or 0) - event.timebase.first)
    return xml_document(root)
