"""The frozen records that pass between stages."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vfr.timecode import Timebase

Floats = NDArray[Any]  # of any float type; NumPy's stubs cannot follow arithmetic that mixes them
Ints = NDArray[np.integer[Any]]
# (height, width, 3) in OpenCV's BGR order, or (height, width) grey; uint8.
Image = NDArray[Any]
Span = tuple[float, float]  # from one time to another, in seconds
ALL: Span = 0.0, math.inf
# The order of the five landmarks in a mirror.
MIRRORED = [1, 0, 2, 4, 3]


class Box(NamedTuple):
    """An upright rectangle in pixels. It may reach past the picture's edge."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, centre: tuple[float, float], side: float) -> Box:
        return cls(centre[0] - side / 2, centre[1] - side / 2, side, side)

    @property
    def centre(self) -> tuple[float, float]:
        return self.x + self.width / 2, self.y + self.height / 2

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def side(self) -> float:
        """The side of a square of the same area."""
        return self.area**0.5

    def shared_area(self, other: Box) -> float:
        width = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        height = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        return max(width, 0) * max(height, 0)

    def coincides(self, other: Box) -> bool:
        """Whether most of the smaller lies within the larger, so that they are of one face."""
        return self.shared_area(other) > 0.6 * min(self.area, other.area)

    def is_near(self, other: Box) -> bool:
        """Whether they are less than half this one's side apart."""
        return Box.around(self.centre, 2 * self.side).shared_area(other) > 0

    def iou(self, other: Box) -> float:
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared)


@dataclass(frozen=True, eq=False)
class Frame:
    """An upright colour picture with square pixels, shown from `time` for `duration` seconds."""

    image: Image
    time: float
    duration: float = 0.0
    zoom: float = 1.0  # source pixels per pixel of `image`: huge frames are read smaller
    is_key: bool = False  # the encoder began afresh here out of turn, as it does at most cuts
    # Tiny copies of the frames from the last that was examined to this, if all were decoded.
    lead_in: tuple[Frame, ...] = ()


@dataclass(frozen=True, eq=False)
class Face:
    """Landmarks are eyes, nose tip and mouth corners, image-left first."""

    box: Box
    score: float = 1.0  # the detector's
    landmarks: Floats | None = None

    def __post_init__(self) -> None:
        # A stored box comes back as a plain tuple.
        object.__setattr__(self, "box", Box(*self.box))

    def mapped(self, scale: float, shift: tuple[float, float]) -> Face:
        """This face where each point p has gone to `p * scale + shift`."""
        x, y, width, height = (value * scale for value in self.box)
        landmarks = None if self.landmarks is None else self.landmarks * scale + shift
        return Face(Box(x + shift[0], y + shift[1], width, height), self.score, landmarks)


@dataclass(frozen=True, eq=False)
class Crop:
    """A colour picture of one face with a margin, and where in it the face is."""

    image: Image
    face: Face


@dataclass(frozen=True, eq=False)
class Snapshot:
    """A crop as it is stored."""

    jpeg: bytes
    face: Face
    time: float


@dataclass(frozen=True, eq=False)
class FaceSet:
    """The vectors of one video or photo of one person, in frame order."""

    person: int  # people are numbered from 0, with none missing
    vectors: Floats  # (frames, D)
    augmented: Floats | None = None  # (frames, k, D): the same faces shifted, blurred, relit
    conditions: Floats | None = None  # (frames, 3): as in a template

    @property
    def views(self) -> Floats:
        """(frames, 1 + k, D): each face as it is, then its augmentations."""
        plain = self.vectors[:, None]
        return plain if self.augmented is None else np.hstack([plain, self.augmented])

    def with_augmented(self) -> Floats:
        """All the faces, then all their augmentations, as rows."""
        if self.augmented is None:
            return self.vectors
        return np.concatenate([self.vectors, self.augmented.reshape(-1, self.vectors.shape[1])])


@dataclass(frozen=True, eq=False)
class Detection:
    """A face in its frame."""

    frame: Frame
    face: Face
    glimpse: Floats  # a tiny picture of it: the product of two is their correlation


@dataclass(frozen=True, eq=False)
class Template:
    """What is kept of one person's faces, for matching: a local model for each pose and light."""

    means: Floats  # (models, D) weighted mean descriptors: the shorter, the more their faces vary
    weights: Floats  # the total quality of each one's faces
    conditions: Floats  # (models, 3): their mean turn, light and blur

    @classmethod
    def of(cls, mean: Floats, weight: float = 1.0, condition: Floats | None = None) -> Template:
        """With one model, by default of sharp, frontal faces."""
        conditions = np.zeros((1, 3)) if condition is None else condition[None]
        return cls(mean[None], np.array([weight], float), conditions)

    @property
    def weight(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def mean(self) -> Floats:
        return (self.weights / self.weight).astype(np.float32) @ self.means


@dataclass(frozen=True, eq=False)
class Sample:
    """A detection that was chosen to be described."""

    time: float
    crop: Crop
    vector: Floats  # for the scorer
    descriptor: Floats  # of unit length, for verification: is this the same person or not?
    quality: float  # from 0 to 1: its weight among its track's samples
    condition: Floats | None = None  # as in a template
    context: Floats | None = None  # the colours of hair and clothes, in a video

    @property
    def template(self) -> Template:
        return Template.of(self.descriptor, self.quality, self.condition)


@dataclass(frozen=True, eq=False)
class TrackChunk:
    """A bounded piece of a track. A long track leaves the chain as many."""

    track: int
    trajectory: Floats  # a row a detection: time, then x, y, width and height in source pixels
    end: float
    samples: tuple[Sample, ...]
    is_last: bool
    is_face: bool  # whether the detector has been sure of it so far


@dataclass(frozen=True, eq=False)
class Track:
    """One face from when it came into view until it left. Only its trajectory grows with time."""

    number: int
    shot: int
    end: float
    face_size: float  # the best face's side in pixels
    sharpness: float  # and its detail
    trajectory: Floats  # as in a chunk
    template: Template
    portrait: bytes  # a small JPEG of the best face
    samples: tuple[Sample, ...] = ()  # a varied few, if any were asked for
    scores: Floats | None = None  # the scorer's, one a person, if it was scored
    crops: tuple[Snapshot, ...] = ()  # in place of `samples`, on its way into an index
    context: Floats | None = None  # the mean of its samples'
    # False if the detector was never sure. It then counts only as part of a person who is.
    is_face: bool = True
    link: float = 1.0  # the chance that it belongs with the tracks that it was linked to

    @property
    def weight(self) -> float:
        return self.template.weight

    @property
    def start(self) -> float:
        return float(self.trajectory[0, 0])

    @property
    def last_seen(self) -> float:
        return float(self.trajectory[-1, 0])

    def without_pictures(self) -> Track:
        nothing = np.empty(0, np.uint8)
        samples = (replace(each, crop=Crop(nothing, each.crop.face)) for each in self.samples)
        return replace(self, portrait=b"", samples=tuple(samples))


@dataclass(frozen=True)
class ClipInfo:
    """What reading a video, a photo or a folder of frames tells of it. None is unknown."""

    is_photo: bool
    size: tuple[int, int]  # upright, in square pixels
    duration: float
    damage: str | None = None
    frame_rate: str | None = None  # such as "30000/1001"
    start_timecode: str | None = None  # the source's own, with ";" for drop frame
    start_offset: float | None = None  # seconds of sound before the first frame
    shots: tuple[float, ...] | None = None  # when each starts
    # What each picture is known by elsewhere: a folder's frames' fingerprints, or a photo's pixels.
    pictures: tuple[str, ...] = ()
    shortest: float | None = None  # the shortest appearance that was sure to be found

    @property
    def timebase(self) -> Timebase | None:
        return Timebase.of(self.frame_rate, self.start_timecode)


@dataclass(frozen=True, eq=False)
class Footage:
    """All that matching needs of a clip."""

    info: ClipInfo
    tracks: tuple[Track, ...]


def boxes_at(trajectory: Floats, times: Floats | float) -> Floats:
    """The box at each time, interpolated between the detections."""
    return np.stack([np.interp(times, trajectory[:, 0], own) for own in trajectory.T[1:]], axis=-1)
