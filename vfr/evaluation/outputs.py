"""The files that an evaluation can be saved as."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from vfr.evaluation.figures import Evaluation
from vfr.evaluation.tables import write_answers, write_csv, write_latex, write_scores
from vfr.media.paths import AnyPath
from vfr.report.files import CSV, HTML, Kind, check_outputs
from vfr.settings import choose


def _write_report(evaluation: Evaluation, path: Path) -> None:
    from vfr.evaluation.page import write_report  # Matplotlib takes most of a second

    write_report(evaluation, path)


WRITERS = {
    "csv": (write_csv, CSV),
    "latex": (write_latex, Kind("a LaTeX table", rb"% seed: ", (".tex",))),
    "answers": (write_answers, CSV),
    "scores": (write_scores, Kind("a NumPy archive", rb"(?s)PK\x03\x04.{26}[^/]+?\.npy")),
    "report": (_write_report, HTML),
}


def check(outputs: Mapping[str, AnyPath], inputs: Iterable[Path] = ()) -> None:
    """Refuse, before the work, what `save_evaluation` could not or should not write."""
    kinds = (choose(WRITERS, option, "output")[1] for option in outputs)
    check_outputs(zip(map(Path, outputs.values()), kinds, strict=True), inputs)


def save_evaluation(evaluation: Evaluation, **outputs: AnyPath) -> None:
    """Write any of `csv`, `latex`, `answers`, `scores` and `report`, each to its path."""
    check(outputs, evaluation.inputs)
    for kind, path in outputs.items():
        WRITERS[kind][0](evaluation, Path(path))
