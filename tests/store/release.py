"""Run with an earlier release on the path: make its files, and note what it says of them.

It uses documented calls only, so `answers` also asks the present release.
"""

import json
import shutil
import sys
from functools import wraps
from pathlib import Path

import av

import vfr


def answers(folder, probe):
    """What users stored, and what they are told of it."""
    gallery, index = (
        folder / "gallery.vfr",
        vfr.Index(folder / "index.vfrx", folder / "gallery.vfr"),
    )
    people, result = vfr.Gallery(gallery).people(), vfr.identify(probe, gallery)

    def found(name):
        return sorted(
            [file.source.name, file.status, each.label, each.start, each.end, each.confidence == 1]
            for file in index.search(name)
            for each in file.appearances
        )

    def times(file):
        return [[each.start, each.end] for each in file.appearances]

    return {
        "people": [[each.name, list(each.sources), each.faces] for each in people],
        "probe": [result.name, [each.name for each in result.candidates]],
        "confidence": result.candidates[0].confidence,
        "found": {each.name: found(each.name) for each in people},
        "unknowns": [
            [
                each.id,
                round(each.seconds, 3),
                [[str(file.source), times(file)] for file in each.files],
            ]
            for each in index.unknowns()
        ],
    }


def main(source, folder, recipe, models=None):
    # The first release passes an argument that PyAV no longer has.
    av.open = wraps(real := av.open)(lambda *a, metadata_errors=None, **k: real(*a, **k))
    source, folder = Path(source), Path(folder)
    footage = shutil.copytree(source / "footage", folder / "footage")
    gallery = folder / "gallery.vfr"
    vfr.enroll(source / "people", gallery, recipe=recipe, models=models)
    index = vfr.Index(folder / "index.vfrx", gallery)
    for path in sorted(footage.iterdir()):
        index.add(path)
    index.reject("Zoë", footage / "zoe-again.mp4")
    index.confirm("bob", footage / "carol.mp4")
    index.remove("eve")
    vfr.calibrate(source / "stranger.png", gallery)
    (folder / "answers.json").write_text(json.dumps(answers(folder, source / "probe.png")))
    shutil.move(footage, folder / "away")


if __name__ == "__main__":
    assert "inferred" not in vfr.Appearance.__annotations__
    main(*sys.argv[1:])
