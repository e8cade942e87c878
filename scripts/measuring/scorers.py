"""Every scorer on pose, walk and photos, beside the paper's recipes and OpenCV's recognisers."""

from measuring.bench import SETS, Bench, each, share, table
from measuring.recipes import RECIPES
from vfr.scorers import SCORERS

# These solve a problem for each probe and person, and one photo is no set of images.
NOT_ON_PHOTOS = ("sanp", "chisd")
OPENCV = ("Lbph", "Eigenfaces", "Fisherfaces")


def ours(bench: Bench) -> str:
    found = {}
    for name in SETS:
        scorers = [s for s in SCORERS if name != "photos" or s not in NOT_ON_PHOTOS]
        found[name] = {}
        for recipe in RECIPES:
            # Twelve copies of 790 photos are more than the graph methods can take.
            fewer = "--set variants=2" * (name == "photos" and recipe == "classic")
            right = _right(bench, name, f"--recipe {recipe} {fewer} {each('--scorer', scorers)}")
            found[name] |= {f"{recipe}/{scorer}": cell for scorer, cell in right.items()}
    columns = [(recipe, name) for recipe in reversed(RECIPES) for name in SETS]
    rows = [
        [scorer, *(found[name].get(f"{recipe}/{scorer}", "not run") for recipe, name in columns)]
        for scorer in SCORERS
    ]
    return table(["Scorer", *(f"{recipe}, {name}" for recipe, name in columns)], rows)


def baselines(bench: Bench) -> str:
    papers = "--recipe paper-mobo --recipe paper-honda --scorer hplda --scorer plda"
    scorers = each("--scorer", (f"scripts/measuring/opencv.py:{name}" for name in OPENCV))
    opencv = f"--feature pixels --set size=64 --set variants=0 --set fusion=vote {scorers}"
    found = [_right(bench, name, papers) | _right(bench, name, opencv) for name in SETS]
    rows = (["OpenCV " * (m in OPENCV) + m, *(own[m] for own in found)] for m in found[0])
    return table(["Method", *SETS], rows)


def _right(bench: Bench, name: str, methods: str) -> dict[str, str]:
    rows = bench.evaluate(f"{SETS[name][0]} --closed-set {methods}").rows
    return {method: share(row["right"], row["probes"]) for (_, method), row in rows.items()}
