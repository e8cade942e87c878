"""Final Cut Pro's FCPXML. OpenTimelineIO's adapter cannot write 23.976 or 29.97 exactly."""

from collections.abc import Sequence
from fractions import Fraction
from xml.etree import ElementTree

from vfr.report.editors.events import TITLE, Event, xml_document
from vfr.timecode import Timebase


def as_fcpxml(events: Sequence[Event]) -> str:
    """Version 1.9. Times are exact fractions of a second, on each source's own timecode."""

    def add(parent: ElementTree.Element, tag: str, **values: object) -> ElementTree.Element:
        texts = {k: f"{v}s" if isinstance(v, Fraction) else str(v) for k, v in values.items()}
        return ElementTree.SubElement(parent, tag, texts)

    def times(base: Timebase, frames: range) -> dict[str, Fraction]:
        return {
            "start": (base.first + frames.start) / base.rate,
            "duration": len(frames) / base.rate,
        }

    def mode(base: Timebase) -> str:
        return "DF" if base.is_drop else "NDF"

    root, assets = ElementTree.Element("fcpxml", version="1.9"), dict[str, int]()
    resources, main = add(root, "resources"), events[0].timebase
    project = add(add(add(root, "library"), "event", name=TITLE), "project", name=TITLE)
    sequence = add(project, "sequence", format="f0", tcStart=Fraction(0), tcFormat=mode(main))
    spine, place = add(sequence, "spine"), Fraction(0)
    for event in events:
        base, (width, height) = event.timebase, event.source.size
        if (number := assets.get(event.url)) is None:
            number = assets[event.url] = len(assets)
            add(
                resources,
                "format",
                id=f"f{number}",
                frameDuration=1 / base.rate,
                width=width,
                height=height,
            )
            media = {
                "format": f"f{number}",
                "hasVideo": 1,
                "hasAudio": 1,
                **times(base, range(event.length)),
            }
            asset = add(resources, "asset", id=f"a{number}", name=event.file_name, **media)
            add(asset, "media-rep", kind="original-media", src=event.url)
        own = times(base, event.frames)
        # A clip must fill whole frames of the sequence.
        own["duration"] = max(round(own["duration"] * main.rate), 1) / main.rate
        how = {"offset": place, "format": f"f{number}", "tcFormat": mode(base), **own}
        clip = add(spine, "asset-clip", ref=f"a{number}", name=event.file_name, **how)
        for each in event.markers:
            add(clip, "marker", value=each.label, note=each.note, **times(base, each.frames))
        place += own["duration"]
    sequence.set("duration", f"{place}s")
    return xml_document(root)
