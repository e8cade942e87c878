"""Every scorer on pose, walk and photos, beside the paper's recipes and OpenCV's recognisers."""

from measuring.bench import SETS, Bench, each, share, table
from measuring.recipes import RECIPES
from vfr.scorers import SCORERS

# These solve a problem for each probe and person, and one photo is no set of images.
NOT_ON_PHOTOS = ("sanp", "chisd")
OPENCV = ("Lbph", "Eigenfaces", "Fisherfaces")


def section(bench: Bench) -> str:
    opencv = each("--scorer", (f"scripts/measuring/opencv.py:{name}" for name in OPENCV))
    ours: dict[str, dict[str, str]] = {}
    others: dict[str, dict[str, str]] = {}
    for name, (words, _) in SETS.items():
        scorers = [s for s in SCORERS if name != "photos" or s not in NOT_ON_PHOTOS]
        commands = (
            f"{each('--recipe', RECIPES)} {each('--scorer', scorers)}",
            "--recipe paper-mobo --recipe paper-honda --scorer hplda --scorer plda",
            f"--feature pixels --set size=64 --set variants=0 --set fusion=vote {opencv}",
        )
        for cells, command in zip((ours, others, others), commands, strict=True):
            for (_, method), row in bench.evaluate(f"{words} --closed-set {command}").rows.items():
                cells.setdefault(method, {})[name] = share(row["right"], row["probes"])
    columns = [(recipe, name) for recipe in reversed(RECIPES) for name in SETS]
    rows = [
        [scorer, *(ours[f"{recipe}/{scorer}"].get(name, "not run") for recipe, name in columns)]
        for scorer in SCORERS
    ]
    labelled = ((f"OpenCV {m}" if m in OPENCV else m, own) for m, own in others.items())
    return "\n".join(
        [
            table(["Scorer", *(f"{recipe}, {name}" for recipe, name in columns)], rows),
            table(["Method", *SETS], ([method, *own.values()] for method, own in labelled)),
        ]
    )
