"""Who is in this video, and when."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vfr.api import calibrate, enroll, identify, identify_all
    from vfr.archive import Index
    from vfr.errors import VfrError, VfrWarning
    from vfr.evaluation import Evaluation, Protocol, evaluate, load_dataset, save_evaluation
    from vfr.gallery import Gallery
    from vfr.recogniser import Recogniser
    from vfr.report.outputs import Outputs
    from vfr.report.people import show_gallery
    from vfr.results import Appearance, Candidate, Enrolment, Event, Identification, Person, Reason
    from vfr.watching import watch

__all__ = [
    "Appearance",
    "Candidate",
    "Enrolment",
    "Evaluation",
    "Event",
    "Gallery",
    "Identification",
    "Index",
    "Outputs",
    "Person",
    "Protocol",
    "Reason",
    "Recogniser",
    "VfrError",
    "VfrWarning",
    "calibrate",
    "enroll",
    "evaluate",
    "identify",
    "identify_all",
    "load_dataset",
    "save_evaluation",
    "show_gallery",
    "watch",
]

# Imported on first use, so that `vfr.plda` and `vfr --help` load no video library.
_HOMES = (
    "errors",
    "results",
    "gallery",
    "api",
    "recogniser",
    "watching",
    "archive",
    "report.outputs",
    "report.people",
    "evaluation",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"vfr.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'vfr' has no attribute {name!r}")
