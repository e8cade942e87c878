"""Pictures that hold more or less than one view: both eyes of 3D, or a single field."""

from math import log
from typing import NamedTuple

from av import VideoFrame

from vfr.media.canvas import Size
from vfr.records import Image

_USUAL_SHAPES = (9 / 16, 11 / 9, 5 / 4, 4 / 3, 3 / 2, 16 / 9, 1.85, 2.35, 2.4)


class Packing(NamedTuple):
    """How many views lie across and down a picture, in halves or else `interleaved`."""

    across: int = 1
    down: int = 1
    interleaved: bool = False

    def size(self, size: Size) -> Size:
        return max(size[0] // self.across, 1), max(size[1] // self.down, 1)

    def view(self, image: Image) -> Image:
        if self.interleaved:
            return image[:: self.down, :: self.across]
        width, height = self.size((image.shape[1], image.shape[0]))
        return image[:height, :width]


FLAT = Packing()
# By FFmpeg's AVStereo3DType. Eyes that take turns, frame by frame, are read as they come.
_PACKINGS = {
    1: Packing(across=2),
    2: Packing(down=2),
    4: Packing(2, 2, interleaved=True),  # a chequerboard
    5: Packing(across=2),  # with quincunx sampling
    6: Packing(down=2, interleaved=True),
    7: Packing(across=2, interleaved=True),
}


def packing_of(picture: VideoFrame) -> Packing | None:
    """What a picture is tagged with, by its codec or its container."""
    if (tag := picture.side_data.get("STEREO3D")) is None:
        return None
    return _PACKINGS.get(memoryview(bytes(tag)).cast("i")[0], FLAT)


def stretch(size: Size, aspect: float, squeeze: float) -> float:
    """How much wider a view of this size should be than its pixels' stated `aspect` makes it.

    It may have been squeezed to fit, or not, and no tag says which. Some muxers even state the
    squeeze for views that have none. So the answer is the one that gives a usual shape.
    """

    def oddness(factor: float) -> float:
        shape = size[0] / size[1] * aspect * factor
        return min(abs(log(shape / usual)) for usual in _USUAL_SHAPES)

    return min(1.0, squeeze, 1 / squeeze if aspect == squeeze else 1.0, key=oddness)
