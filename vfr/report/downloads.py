"""Any output as one file, to be sent elsewhere."""

import json
from collections.abc import Sequence
from pathlib import Path
from zipfile import ZipFile

from vfr.errors import NotFoundError
from vfr.gallery import Gallery
from vfr.report.outputs import FORMATS, Outputs
from vfr.results import Identification

# By name: the output and its file.
DOWNLOADS = {
    "json": ("", "appearances.jsonl"),
    "csv": ("csv", "appearances.csv"),
    **{name: (name, f"{name}.csv") for name in ("cast", "totals")},
    **{name: (name, f"{{name}}.{name}") for name in ("vtt", "srt")},
    "mot": ("mot", "{name}.txt"),
    "annotate": ("annotate", "{name}.mp4"),
    "supercut": ("supercut", "supercut.mp4"),
    **{name: ("timeline", f"timeline.{name}") for name in ("otio", "edl", "xml", "fcpxml")},
    "report": ("report", "report.html"),
}


def write_download(
    results: Sequence[Identification],
    kind: str,
    folder: Path,
    gallery: Gallery | None,
    *,
    markers: bool = False,
) -> Path:
    """Into an empty folder. Several files, or one with warnings, make a zip."""
    option, name = DOWNLOADS[kind]
    if not option:
        (folder / name).write_text("".join(f"{json.dumps(each.to_json())}\n" for each in results))
        return folder / name
    if (FORMATS[option].per_clip or not FORMATS[option].may_be_empty) and not any(
        e.appearances for e in results
    ):
        raise NotFoundError("nobody was found, so there is nothing to download")
    outputs = Outputs(markers=markers and option == "timeline", **{option: folder / name})
    written = outputs.write(results, gallery)
    warnings = [f"{path.name}: {each}\n" for path, own in written.items() for each in own]
    if len(written) == 1 and not warnings:
        return next(iter(written))
    with ZipFile(folder / f"{kind}.zip", "w") as archive:
        for path in written:
            archive.write(path, path.name.encode(errors="replace").decode())
        if warnings:
            archive.writestr("warnings.txt", "".join(warnings).encode(errors="replace"))
    return folder / f"{kind}.zip"
