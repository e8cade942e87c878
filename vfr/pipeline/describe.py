"""The describe stage: from a detection to its crop and its vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Protocol

import numpy as np

from vfr.detectors import Detector
from vfr.features import Feature
from vfr.features.context import context
from vfr.features.templates import condition
from vfr.pipeline.crop import cut_out, measured, quality
from vfr.records import Box, Crop, Detection, Floats, Sample, Template
from vfr.vectors import unit


class Verifier(Protocol):
    """What the chain needs of a calibrator."""

    bears_pose: ClassVar[bool]
    steady: ClassVar[float]
    unsteady: ClassVar[float]

    def is_unrecognisable(self, template: Template) -> bool: ...

    def verify(self, ours: Template, theirs: Template) -> float:
        """The log likelihood ratio of one person to two. It is near 0 if either is poor."""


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

    def sample(self, detection: Detection, *, stills: bool) -> Sample | None:
        """None if the face cannot be placed well enough to describe."""
        image, face = detection.frame.image, detection.face
        # What lies past the picture's edge is drawn as streaks, which make strangers look alike.
        if not face.box.coincides(Box(0, 0, image.shape[1], image.shape[0])):
            return None
        rough = cut_out(image, face)
        # A dark profile shows only in a wide view, so a scan's landmarks may be all there is.
        fallback = None if stills or face.landmarks is None else rough
        # A photo has one chance, and a small face has the noisiest landmarks.
        twice = stills or face.box.side < self.detector.precise_side
        if (crop := measured(rough, self.detector, twice=twice) or fallback) is None:
            return None
        (vector,), (descriptor,) = self.describe([crop], stills=stills)
        weight = 1.0 if self.exhaustive else quality(crop.face)
        if face.landmarks is not None and not self.exhaustive:
            # A network that is told where to look finds a face more readily than it should.
            weight = min(weight, quality(face))
        sample = Sample(detection.frame.time, crop, vector, descriptor, weight)
        if not self.verifier.bears_pose:  # it is calibrated on a track's mean alone
            return sample
        colours = None if stills else context(image, face.box)
        return replace(sample, condition=condition(crop), context=colours)
