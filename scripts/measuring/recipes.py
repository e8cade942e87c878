"""The two recipes for everyday use: closed set, open set, small galleries and confidence."""

import csv
from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from measuring.bench import SETS, Bench, Run, each, people_in, share, table

RECIPES = ("neural", "classic")
SCORERS = ("hplda", "cosine")
SIZES, DRAWS = (1, 2, 5), 20
BANDS = (0, 0.1, 0.5, 0.9, 0.99, 1)
NAMING = ("Named rightly", "Wrong names", "Strangers named", "Any wrong name")

Answers = Sequence[dict[str, str]]


def section(bench: Bench) -> str:
    sets = {name: " ".join(words) for name, words in SETS.items()}
    harder = {"tv": "DATA/video/tv --enrol photo* --leave-out 3"}
    harder |= {
        "actors": _listed(bench, "actors", "enrol"),
        "profile": _listed(bench, "profile", "frontal"),
    }
    main, small, bands, halves = [], [], [], []
    for recipe, own in (("neural", sets | harder), ("classic", sets)):
        for name, words in own.items():
            run = bench.evaluate(
                f"{words} --recipe {recipe} {each('--scorer', SCORERS)}", answers=True
            )
            draws = bench.evaluate(
                f"{words} --recipe {recipe} {each('--people', SIZES)} --trials {DRAWS}",
                answers=True,
            )
            for scorer in SCORERS:
                closed = run.rows["all", scorer]
                right = share(closed["right"], closed["probes"])
                main.append([recipe, name, scorer, right, *_naming(_open(run, scorer))])
            answers = _open(run, SCORERS[0])
            if recipe == "classic":
                answers = [said for said in answers if _is_unseen(said["probe"])]
                halves.append([name, *_naming(answers)])
            bands.append([recipe, name, *_bands(answers)])
            for size in SIZES:
                small.append(
                    [recipe, name, size, *_naming(_of(draws, f"gallery of {size}", SCORERS[0]))]
                )
    limits = [f"{low:.0%}–{high:.0%}" for low, high in pairwise(BANDS)]
    return "\n".join(
        [
            table(["Recipe", "Set", "Scorer", "Closed set", *NAMING], main, 3),
            "`classic` again, for the probes of people outside its calibration (hplda):\n",
            table(["Set", *NAMING], halves),
            f"Small galleries, pooled over {DRAWS} draws from all people (hplda):\n",
            table(["Recipe", "Set", "People", *NAMING], small, 3),
            "How often the first candidate is right, by its confidence (hplda; for `classic`, "
            "outside its calibration). Strangers are weighted to be half of all probes, as the "
            "confidence assumes; the number of probes is in brackets:\n",
            table(["Recipe", "Set", *limits], bands, 2),
        ]
    )


def _listed(bench: Bench, name: str, to_enrol: str) -> str:
    """A list in which every second person is enrolled, and the others are strangers."""
    with (bench.scratch / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
        (writer := csv.writer(file)).writerow(["file", "label", "role"])
        for place, person in enumerate(people_in(bench.data / "images" / name)):
            for photo in sorted(person.iterdir()):
                role = "gallery" if photo.name.startswith(to_enrol) else "probe"
                writer.writerow([photo, person.name, "stranger" if place % 2 else role])
    return f"SCRATCH/{name}.csv"


def _of(run: Run, condition: str, scorer: str) -> Answers:
    wanted = condition, scorer
    return [said for said in run.answers if (said["condition"], said["method"]) == wanted]


def _open(run: Run, scorer: str) -> Answers:
    """A set with strangers of its own needs nobody left out."""
    return _of(run, "open set", scorer) or _of(run, "all", scorer)


def _is_unseen(probe: str) -> bool:
    """Whether it shows one of the people whom scripts/calibrate.py skips."""
    person = Path(probe).parent
    return person in _every_second(person.parent)


@cache
def _every_second(folder: Path) -> list[Path]:
    return people_in(folder)[1::2]


def _naming(answers: Answers) -> list[str]:
    known = [said for said in answers if said["enrolled"] == "1"]
    strangers = [said for said in answers if said["enrolled"] == "0"]
    names = ({said["name"], *said["names"].split("; ")} - {"", said["label"]} for said in answers)
    return [
        share(sum(said["name"] == said["label"] for said in known), len(known)),
        share(sum(said["name"] not in ("", said["label"]) for said in known), len(known)),
        share(sum(bool(said["name"]) for said in strangers), len(strangers)),
        share(sum(map(bool, names)), len(answers)),
    ]


def _bands(answers: Answers) -> list[str]:
    sides = [said["enrolled"] for said in answers]
    cells = []
    for low, high in pairwise(BANDS):
        band = [
            (1 / sides.count(said["enrolled"]), said["rank"] == "1")
            for said in answers
            if said["confidence"] and low <= min(float(said["confidence"]), 1 - 1e-9) < high
        ]
        right, total = sum(weight * hit for weight, hit in band), sum(w for w, _ in band)
        cells.append(f"{right / total:.0%} ({len(band)})" if band else "–")
    return cells
