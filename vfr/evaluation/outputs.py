"""The files that an evaluation can be saved as."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from vfr.evaluation.results import Evaluation
from vfr.evaluation.tables import write_answers, write_csv, write_latex, write_scores
from vfr.paths import AnyPath
from vfr.report.files import check_not_footage, check_outputs
from vfr.settings import choose


def _write_report(evaluation: Evaluation, path: Path) -> None:
    from vfr.evaluation.page import write_report  # Matplotlib takes most of a second

    write_report(evaluation, path)


WRITERS = {
    "csv": write_csv,
    "latex": write_latex,
    "answers": write_answers,
    "scores": write_scores,
    "report": _write_report,
}


def check(outputs: Mapping[str, AnyPath], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the work, what `save_evaluation` could not or should not write."""
    for kind, path in outputs.items():
        choose(WRITERS, kind, "output")
        check_not_footage(Path(path))
    check_outputs(map(Path, outputs.values()), inputs)


def save_evaluation(evaluation: Evaluation, **outputs: AnyPath) -> None:
    """Write any of `csv`, `latex`, `answers`, `scores` and `report`, each to its path."""
    check(outputs, evaluation.inputs)
    for kind, path in outputs.items():
        WRITERS[kind](evaluation, Path(path))
