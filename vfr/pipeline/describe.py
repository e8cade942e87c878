"""The describe stage: from a detection to its crop and its vectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from vfr.detectors import Detector
from vfr.features import Feature
from vfr.media.sampling import OPENING
from vfr.pipeline.crop import GOOD, cut_out, measured, quality
from vfr.records import Box, Crop, Detection, Face, Floats, Sample
from vfr.vectors import unit


class Verifier(Protocol):
    """What the chain needs of a calibrator."""

    bears_pose: ClassVar[bool]

    def verify(self, descriptor: Floats, template: Floats) -> tuple[float, bool]: ...

    def is_unrecognisable(self, template: Floats) -> bool: ...


@dataclass(frozen=True)
class FrontEnd:
    """What the chain needs of a recipe."""

    detector: Detector
    feature: Feature
    descriptor: Feature
    pause: float
    exhaustive: bool  # scan and describe every frame, weigh all alike, and split no track
    verifier: Verifier

    def describe(self, crops: Sequence[Crop], *, stills: bool) -> tuple[Floats, Floats]:
        """The crops' vectors and their descriptors."""

        def by(feature: Feature) -> Floats:
            patches = np.stack([feature.patch(crop) for crop in crops])
            return feature.describe_stills(patches) if stills else feature.describe(patches)

        vectors = by(self.feature)
        return vectors, unit(vectors if self.descriptor is self.feature else by(self.descriptor))


@dataclass
class Describer:
    """Makes samples of one track's detections."""

    front_end: FrontEnd
    stills: bool
    reuses_places: bool
    _placed: tuple[tuple[float, ...], Face] | None = None  # a detection's shape, and exact place

    def sample(self, detection: Detection) -> Sample | None:
        """None if the detector, looking closely, sees no face after all."""
        if (crop := self._crop(detection)) is None:
            return None
        (vector,), (descriptor,) = self.front_end.describe([crop], stills=self.stills)
        weight = 1.0 if self.front_end.exhaustive else quality(crop.face)
        if crop.face.landmarks is not None and not self.front_end.exhaustive:
            # A network that is told where to look finds a face more readily than it should.
            weight = min(weight, quality(detection.face))
        return Sample(detection.frame.time, crop, vector, descriptor, weight)

    def _crop(self, detection: Detection) -> Crop | None:
        image, face = detection.frame.image, detection.face
        # What lies past the picture's edge is drawn as streaks, which make strangers look alike.
        if not face.box.coincides(Box(0, 0, image.shape[1], image.shape[0])):
            return None
        crop = cut_out(image, face)
        # A face that was followed by its picture sits in its crop just as it did before.
        shape = (face.box.width, face.box.height, face.score)
        if self.reuses_places and self._placed and self._placed[0] == shape:
            return Crop(crop.image, self._placed[1])
        # A photo or a short clip has few chances, and a poor face has the noisiest landmarks.
        twice = self.stills or detection.frame.time < OPENING or quality(face) < GOOD
        exact = measured(crop, self.front_end.detector, twice=twice)
        self._placed = (shape, exact.face) if exact else None
        return exact
