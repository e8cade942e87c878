"""Who is in this video, and when."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vfr.api import calibrate, enroll, identify, identify_all
    from vfr.errors import VfrError
    from vfr.gallery import Gallery
    from vfr.recogniser import Recogniser
    from vfr.results import Appearance, Candidate, Enrolment, Event, Identification, Person, Reason

__all__ = [
    "Appearance",
    "Candidate",
    "Enrolment",
    "Event",
    "Gallery",
    "Identification",
    "Person",
    "Reason",
    "Recogniser",
    "VfrError",
    "calibrate",
    "enroll",
    "identify",
    "identify_all",
]

# Imported on first use, so that `vfr.plda` and `vfr --help` load no video library.
_HOMES = ("errors", "results", "gallery", "api", "recogniser")


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if hasattr(module := import_module(f"vfr.{home}"), name):
                return getattr(module, name)
    raise AttributeError(f"module 'vfr' has no attribute {name!r}")
