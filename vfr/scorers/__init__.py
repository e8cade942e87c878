"""Scorers compare a track with the enrolled people. Add one with a file and a row in `SCORERS`."""

from vfr.scorers.base import Model, Scorer, score_track

SCORERS: dict[str, type[Scorer]] = {}

__all__ = ["SCORERS", "Model", "Scorer", "score_track"]
