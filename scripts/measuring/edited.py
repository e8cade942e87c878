"""Film and television: how much of the cast's time in view gets their name."""

import json
import runpy
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import vfr
from measuring.bench import Bench, table


class Case(NamedTuple):
    name: str
    labels: dict[str, Any]
    clip: Path
    gallery: Path


@cache
def measures(data: Path) -> dict[str, Any]:
    """The data set's own `score`, `found` and `cut_errors`."""
    return runpy.run_path(str(data / "edited" / "edited.py"))


def cases_of(bench: Bench) -> list[Case]:
    """Each with its cast enrolled. One with no cast borrows the gallery before it."""
    assert bench.edited is not None
    cases: list[Case] = []
    for name, labels in json.loads((bench.data / "edited" / "cases.json").read_bytes()).items():
        gallery = bench.scratch / f"{name}.vfr" if labels["photos"] else cases[-1].gallery
        if not gallery.exists():
            vfr.enroll(bench.edited / name / "people", gallery, models=bench.models)
        cases.append(Case(name, labels, bench.edited / name / "clip.mp4", gallery))
    return cases


def seconds_named(
    data: Path, labels: dict[str, Any], results: Iterable[vfr.Identification]
) -> tuple[float, float, float]:
    """Named rightly, in view, and named while absent."""
    said = [each.to_json() for result in results for each in result.appearances]
    return measures(data)["score"](labels, said)


def summary(seconds: Sequence[Sequence[float]]) -> tuple[float, float]:
    """The mean share named over the cases with a cast, and the pooled share of wrong time."""
    right, whole, wrong = np.transpose(seconds)
    return np.mean(right[whole > 0] / whole[whole > 0]), wrong.sum() / whole.sum()


def section(bench: Bench) -> str:
    rows, seconds, found, errors, strangers = [], [], [], 0, 0
    for name, labels, clip, gallery in cases_of(bench):
        usual = vfr.identify(clip, gallery)
        said, has_cast = usual.to_json(), bool(labels["photos"])
        (index := vfr.Index(bench.scratch / f"{name}.vfrx", gallery)).add(clip)
        searched = [file for person in index.gallery.people() for file in index.search(person.name)]
        every = [vfr.identify(clip, gallery, every_frame=True)] if has_cast else []
        seconds.append([seconds_named(bench.data, labels, r) for r in ([usual], every, searched)])
        whole, cells = seconds[-1][0][1], []
        for right, _, wrong in seconds[-1]:
            cells += [
                f"{right / whole:.1%}" if whole else "–",
                f"{wrong:.1f} s" if has_cast else "–",
            ]
        tracked = measures(bench.data)["found"](labels, said["appearances"])
        cuts = sum(map(len, measures(bench.data)["cut_errors"](labels, said["shots"])))
        unknown = len({each.label for each in usual.appearances if not each.name})
        rows.append([name, *cells, f"{tracked:.1%}" if tracked else "–", cuts, unknown])
        found += [tracked] * bool(whole)
        errors, strangers = errors + cuts, strangers + unknown * bool(whole)
    totals = (f"{share:.1%}" for way in zip(*seconds, strict=True) for share in summary(way))
    rows.append(["**Twelve with a cast**", *totals, f"{np.mean(found):.1%}", errors, strangers])
    headers = ["Clip", "Named", "Wrongly", "With `--every-frame`", "Wrongly", "By `search`"]
    return table([*headers, "Wrongly", "Has a track", "Cut errors", "Unknown labels"], rows)
