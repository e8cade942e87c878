"""The two recipes for everyday use: closed set, open set, small galleries and confidence."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path

from measuring.bench import SETS, Bench, Run, each, people_in, share, table

RECIPES = ("neural", "classic")
SCORERS = ("hplda", "plda", "cosine")
SIZES, DRAWS = (1, 2, 5), 20
BANDS = (0, 0.1, 0.5, 0.9, 0.99, 1)
NAMING = ("Named rightly", "Wrong names", "Strangers named", "Any wrong name")

Answers = Sequence[dict[str, str]]


def section(bench: Bench) -> str:
    runs, draws = {}, {}
    for name, (words, strangers) in SETS.items():
        both = f"{words} {strangers} {each('--recipe', RECIPES)}"
        runs[name] = bench.evaluate(f"{both} {each('--scorer', SCORERS)}", answers=True)
        draws[name] = bench.evaluate(
            f"{both} {each('--people', SIZES)} --trials {DRAWS}", answers=True
        )
    main, halves, small, bands = [], [], [], []
    for recipe in RECIPES:
        for name, run in runs.items():
            for scorer in SCORERS:
                closed = run.rows["all", f"{recipe}/{scorer}"]
                right = share(closed["right"], closed["probes"])
                main.append([recipe, name, scorer, right, *_naming(_open(run, recipe, scorer))])
            unseen = [said for said in _open(run, recipe, SCORERS[0]) if _is_unseen(said["probe"])]
            halves.append([recipe, name, *_naming(unseen)])
            bands.append([recipe, name, *_bands(unseen)])
            for size in SIZES:
                drawn = _of(draws[name], f"gallery of {size}", recipe, SCORERS[0])
                small.append([recipe, name, size, *_naming(drawn)])
    limits = [f"{low:.0%}–{high:.0%}" for low, high in pairwise(BANDS)]
    return "\n".join(
        [
            table(["Recipe", "Set", "Scorer", "Closed set", *NAMING], main, 3),
            "The open set again, for the probes of people outside the calibration (hplda):\n",
            table(["Recipe", "Set", *NAMING], halves, 2),
            f"Small galleries, pooled over {DRAWS} draws from all people (hplda):\n",
            table(["Recipe", "Set", "People", *NAMING], small, 3),
            "How often the first candidate is right, by its confidence, for people outside the "
            "calibration (hplda). Strangers are weighted to be half of all probes, as the "
            "confidence assumes; the number of probes is in brackets:\n",
            table(["Recipe", "Set", *limits], bands, 2),
        ]
    )


def _of(run: Run, condition: str, recipe: str, scorer: str) -> Answers:
    wanted = condition, f"{recipe}/{scorer}"
    return [said for said in run.answers if (said["condition"], said["method"]) == wanted]


def _open(run: Run, recipe: str, scorer: str) -> Answers:
    """A set with strangers of its own needs nobody left out."""
    return _of(run, "open set", recipe, scorer) or _of(run, "all", recipe, scorer)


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
