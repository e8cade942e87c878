"""Film and television: the share of each person's time in view that gets their name."""

import json
from collections.abc import Iterable, Sequence

import numpy as np

import vfr
from measuring.bench import Bench, table

# The labels are good to about half a second, so a name is wrong only beyond that.
_STEP, _SLACK = 0.04, 0.5


def section(bench: Bench) -> str:
    assert bench.edited is not None
    cases = json.loads((bench.data / "edited" / "cases.json").read_text("utf-8"))
    everybody, found = bench.scratch / "everybody.vfr", {}
    for name in cases:
        people, clip = bench.edited / name / "people", bench.edited / name / "clip.mp4"
        vfr.enroll(people, own := bench.scratch / f"{name}.vfr", models=bench.models)
        vfr.enroll(people, everybody, models=bench.models)
        found[name] = [vfr.identify(clip, own, every_frame=each) for each in (False, True)]
    rows, total = [], np.zeros((3, 3))
    for name, case in cases.items():
        results = [*found[name], vfr.identify(bench.edited / name / "clip.mp4", everybody)]
        total += (seconds := np.array([seconds_named(case["in_view"], each) for each in results]))
        appearances = results[0].appearances
        strangers = len({each.label for each in appearances if not each.name})
        slivers = sum(each.end - each.start < 0.15 for each in appearances)
        rows.append([name, *_cells(seconds), strangers, slivers])
    headers = ["Clip", "Face time", "Named", "Wrongly", "With `--every-frame`", "Wrongly"]
    headers += ["All casts enrolled", "Wrongly", "Unknown labels", "Under 0.15 s"]
    return table(headers, [*rows, ["**All**", *_cells(total), "", ""]])


def seconds_named(in_view: dict[str, list[list[float]]], result: vfr.Identification) -> list[float]:
    """In view, named rightly, and named wrongly."""
    times = np.arange(_STEP / 2, (result.duration or 0) + 1, _STEP)

    def during(spans: Iterable[Sequence[float]], slack: float = 0) -> np.ndarray:
        inside = [(start - slack <= times) & (times < end + slack) for start, end in spans]
        return np.any([times < 0, *inside], axis=0)

    counts = np.zeros(3)
    for name in {*in_view, *(each.name for each in result.appearances if each.name)}:
        said = during((each.start, each.end) for each in result.appearances if each.name == name)
        truth = in_view.get(name, [])
        counts += np.sum([during(truth), said & during(truth), said & ~during(truth, _SLACK)], 1)
    return (counts * _STEP).tolist()


def _cells(seconds: np.ndarray) -> list[str]:
    cells = [f"{seconds[0, 0]:.0f} s"]
    for whole, right, wrong in seconds:
        cells += [f"{right / whole:.1%}" if whole else "–", f"{wrong:.1f} s"]
    return cells
