"""Whether a face is anybody's that we know. Scorers rank people; this package may say "unknown"."""

from vfr.unknown.calibration import Calibration, Gauge, calibration_for
from vfr.unknown.cues import Roster, pair_cues

__all__ = ["Calibration", "Gauge", "Roster", "calibration_for", "pair_cues"]
