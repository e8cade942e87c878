"""The tables of the four papers on still images."""

import csv
from collections.abc import Mapping
from statistics import mean
from typing import Any

from measuring.bench import Bench, Run, each, table

EXPRESSIONS = ("anger", "disgust", "fear", "happy", "sadness", "surprise")
SPLITS = 10


def lslsr(bench: Bench) -> str:
    scorers, folds = ("knn", "src", "nnls", "crc", "srlsr", "lslsr"), range(4, 11)
    rows = []
    for name, file in (("ORL", "orl/ORL_32x32.mat"), ("Yale", "yale/Yale_32x32.mat")):
        run = bench.evaluate(
            f"DATA/images/{file} {each('--folds', folds)} {each('--scorer', scorers)}"
        )
        means = (mean(run.rows[f"{k} folds", s]["rank1"] for k in folds) for s in scorers)
        rows.append([name, *(f"{100 * rank1:.1f}" for rank1 in means)])
    return table(["", *scorers], rows)


def wdspp(bench: Bench) -> str:
    names = ("wdspp", "lda", "pca", "npe", "spp", "dsnpe")
    scorers = f"{each('--scorer', names)} --set classifier=euclidean --trials 3"
    data = "DATA/images/yaleb/YaleB_32x32.mat"
    sizes = bench.evaluate(f"{data} {each('--train', (10, 15, 20, 25, 32))} {scorers}")
    noisy = bench.evaluate(f"{data} --train 32 --noise 0.1 --spoil 7 7 {scorers}")
    machines = bench.evaluate(
        f"{data} --train 32 --scorer wdspp --scorer lda --set classifier=svm --trials 3"
    )
    rows = _by_condition(sizes) | _by_condition(noisy)
    return _table(rows | {"train 32, SVM": _by_condition(machines)["train 32"]})


def wavelets(bench: Bench) -> str:
    rows = {}
    scorers = each("--scorer", ("knn", "pca,dimensions=40", "lltsa", "pltsa", "lda"))
    for name, file in (("ORL", "orl/ORL_64x64.mat"), ("Yale", "yale/Yale_64x64.mat")):
        for feature, option in (("pixels", ""), ("wavelets", "--feature wavelet")):
            run = bench.evaluate(f"DATA/images/{file} --train 5 {option} {scorers}")
            rows[f"{name}, {feature}"] = _by_condition(run)["train 5"]
    return _table(rows)


def expressions(bench: Bench) -> str:
    assert bench.ck
    # A name is SUBJECT_SEQUENCE_FRAME, and the last frame of a sequence is its peak.
    peaks = {
        file.stem.rpartition("_")[0]: (file.absolute(), expression)
        for expression in EXPRESSIONS
        for file in sorted((bench.ck / expression).glob("*.png"))
    }
    with (bench.scratch / "ck-peaks.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("file", "label"), *peaks.values()])
    ours = ("dual-dictionary", "dual-dictionary,norm=l1", "dual-dictionary,masked=true")
    runs = [
        bench.evaluate(
            "SCRATCH/ck-peaks.csv --cropped --feature pixels --set size=48 --set equalise=false "
            f"--folds 3 --by-subject --block 12 --block 20 --seed {seed} "
            f"{each('--scorer', ('src', 'crc', *ours))}"
        )
        for seed in range(SPLITS)
    ]
    del bench.commands[1:]

    def cell(key: tuple[str, str]) -> str:
        shares = [100 * run.rows[key]["rank1"] for run in runs]
        return f"{mean(shares):.1f} ({min(shares):.1f}–{max(shares):.1f})"

    rows = _by_condition(runs[0])
    lines = ([name, *(cell((name, method)) for method in own)] for name, own in rows.items())
    return table(["", "src", "crc", *ours], lines)


def _by_condition(run: Run) -> dict[str, dict[str, Any]]:
    rows: dict[str, dict[str, Any]] = {}
    for (condition, method), row in run.rows.items():
        rows.setdefault(condition, {})[method] = row
    return rows


def _table(rows: Mapping[str, Mapping[str, Any]]) -> str:
    def cell(row: Any) -> str:
        if row is None:
            return "not run"
        paper = "" if row["published"] is None else f" [{100 * row['published']:.2f}]"
        return f"{100 * row['rank1']:.1f} ± {100 * row['deviation']:.1f}{paper}"

    methods = list(next(iter(rows.values())))
    lines = ([name, *(cell(own.get(method)) for method in methods)] for name, own in rows.items())
    return table(["", *methods], lines)
