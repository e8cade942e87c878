"""The table of results: as text for people, and as CSV, LaTeX and raw scores for their tools."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from vfr.evaluation.figures import Evaluation, Naming, Row
from vfr.report.files import replacing, write_table, writing_text

_LATEX = {
    **{special: f"\\{special}" for special in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    **{"[": "{[}", "]": "{]}", "*": "{*}", "±": r"$\pm$", "–": "--"},
}
_CSV_FIGURES = (
    *("trials", "probes", "strangers", "no_face", "right", "rank1", "deviation", "eer"),
    *("identification_rate", "fit_seconds", "match_seconds"),
)


def percent(share: float | None) -> str:
    return "" if share is None else f"{share * 100:.1f}"


def summary(evaluation: Evaluation) -> tuple[list[str], list[list[str]]]:
    """Headers and cells, less the empty columns. A header that ends in `>` is over numbers."""
    rows = [_cells(row, evaluation.false_accept) for row in evaluation.rows]
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    if all(row["Condition"] == "all" for row in rows):
        headers.remove("Condition")
    return headers, [[row[header] for header in headers] for row in rows]


def _cells(row: Row, false_accept: float) -> dict[str, str]:
    figures, naming = row.figures, row.figures.naming
    deviation = "" if figures.deviation is None else f" ± {percent(figures.deviation)}"
    return {
        "Condition": row.condition,
        "Method": row.method,
        "Trials>": str(figures.trials),
        "Right>": f"{figures.right}/{figures.probes}",
        "Rank-1 %>": percent(figures.rank1) + deviation,
        "95% interval>": "–".join(map(percent, figures.interval or ())),
        "Won, lost>": f"+{row.paired.wins} -{row.paired.losses}" if row.paired else "",
        "p>": f"{row.paired.p:.3f}".replace("0.000", "<0.001") if row.paired else "",
        "Published>": percent(row.published),
        "No face>": str(figures.no_face or ""),
        "EER %>": percent(figures.eer),
        f"DIR % at {false_accept * 100:g}%>": percent(figures.identification_rate),
        "Named>": f"{naming.right}/{figures.probes}" if naming else "",
        "Misnamed>": str(naming.wrong) if naming else "",
        "Strangers named>": (
            f"{naming.strangers_named}/{figures.strangers}" if naming and figures.strangers else ""
        ),
        "Any wrong>": str(naming.any_wrong) if naming else "",
        "Fit s>": f"{figures.fit_seconds:.2f}",
        "Match ms>": f"{figures.match_seconds * 1000:.2f}",
    }


def write_csv(evaluation: Evaluation, path: Path) -> None:
    """A row a method and condition, with the figures unrounded."""
    counts = [field.name for field in fields(Naming)]
    header = [
        *("condition", "method", *_CSV_FIGURES, "interval_low", "interval_high", "published"),
        *(f"naming_{name}" for name in counts),
        *("false_accept", "seed", "versions", "settings"),
    ]
    rows = (
        [
            *(row.condition, row.method, *(getattr(row.figures, name) for name in _CSV_FIGURES)),
            *(*(row.figures.interval or (None, None)), row.published),
            *(getattr(row.figures.naming, name, None) for name in counts),
            *(evaluation.false_accept, evaluation.run["seed"]),
            *map(json.dumps, (evaluation.run["versions"], evaluation.run["methods"][row.method])),
        ]
        for row in evaluation.rows
    )
    write_table(path, header, rows)


def write_answers(evaluation: Evaluation, path: Path) -> None:
    """A row for each probe of each trial."""
    header = "condition method trial probe label enrolled best score rank name confidence names"
    write_table(path, header.split(), (each for row in evaluation.rows for each in _answers(row)))


def _answers(row: Row) -> Iterator[list[object]]:
    for number, trial in enumerate(row.trials, start=1):
        for place, probe in enumerate(trial.probes):
            best, rank, answers = trial.best[place], trial.ranks[place], trial.outcome.answers
            said = asdict(answers[place]) if answers else {}
            yield [
                *(row.condition, row.method, number, probe.name, probe.label),
                *(int(trial.truth[place] >= 0), best),
                float(trial.outcome.scores[place].max()) if best else None,
                int(rank) if math.isfinite(rank) else None,
                *(said.get("name"), said.get("confidence"), "; ".join(said.get("names", ()))),
            ]


def write_latex(evaluation: Evaluation, path: Path) -> None:
    """A `tabular` that needs the booktabs package."""

    def line(cells: list[str]) -> str:
        escaped = (re.sub(r"\s", " ", cell).translate(str.maketrans(_LATEX)) for cell in cells)
        return " & ".join(escaped) + r" \\"

    headers, rows = summary(evaluation)
    alignment = "".join("r" if header.endswith(">") else "l" for header in headers)
    lines = [
        *(f"% {key}: {json.dumps(value)}" for key, value in evaluation.run.items()),
        rf"\begin{{tabular}}{{{alignment}}}",
        *(r"\toprule", line([header.rstrip(">") for header in headers]), r"\midrule"),
        *map(line, rows),
        *(r"\bottomrule", r"\end{tabular}"),
    ]
    with writing_text(path) as file:
        file.write("\n".join(lines) + "\n")


def write_scores(evaluation: Evaluation, path: Path) -> None:
    """An .npz file: `ROW_TRIAL_scores`, with its `_probes`, their `_labels` and the `_people`."""
    arrays: dict[str, Any] = {
        "rows": [[row.condition, row.method] for row in evaluation.rows],
        "run": json.dumps(evaluation.run),
    }
    for place, row in enumerate(evaluation.rows):
        for number, trial in enumerate(row.trials):
            arrays |= {
                f"{place}_{number}_scores": trial.outcome.scores,
                f"{place}_{number}_probes": [probe.name for probe in trial.probes],
                f"{place}_{number}_labels": [probe.label for probe in trial.probes],
                f"{place}_{number}_people": trial.people,
            }
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **arrays)
