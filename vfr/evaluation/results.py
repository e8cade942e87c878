"""What an evaluation answers with."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from vfr.evaluation.figures import Figures, Scored


@dataclass(frozen=True, eq=False)
class Row:
    """One method under one condition."""

    condition: str
    method: str
    figures: Figures
    published: float | None  # the paper's rank-1
    trials: tuple[Scored, ...] = field(repr=False)

    def to_json(self) -> dict[str, Any]:
        named = {"condition": self.condition, "method": self.method, "published": self.published}
        return named | asdict(self.figures)


@dataclass(frozen=True, eq=False)
class Evaluation:
    dataset: str
    rows: tuple[Row, ...]
    false_accept: float
    notes: tuple[str, ...]
    problems: Mapping[str, str]  # by item, why it was not read whole
    run: Mapping[str, Any]  # the seed, protocol, methods and versions: enough to do it again
    inputs: tuple[Path, ...] = field(repr=False)  # which no output may replace

    def to_json(self) -> dict[str, Any]:
        return {
            "dataset": self.dataset,
            "false_accept": self.false_accept,
            "rows": [row.to_json() for row in self.rows],
            "notes": list(self.notes),
            "problems": dict(self.problems),
            "run": dict(self.run),
        }
