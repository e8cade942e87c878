"""Decoded pictures, made ready to look at."""

import numpy as np
from av import VideoFrame, VideoStream
from av.video.reformatter import Interpolation, VideoReformatter

from vfr.media.canvas import Canvas, Size, Turn, resized
from vfr.media.limits import VIDEO_SIDE
from vfr.media.stereo import FLAT, Packing, packing_of, stretch
from vfr.records import Frame, Image

_WIDEST_PIXEL = 8  # a pixel aspect beyond this is a broken header
_HALF_OR_WHOLE = 0.75
# FFmpeg converts none of these H.273 matrices. All keep luma, and BT.709 or BT.2020 has the rest
# nearly enough: YCgCo and its kin, constant luminance, Y′D′zD′x, chroma-derived, ICtCp, IPT.
NEAREST_MATRIX = dict.fromkeys((8, 16, 17), 1) | dict.fromkeys((10, 11, 12, 13, 14, 15), 9)
# FFmpeg's quick conversion darkens by a grey level, which matters only in a copy.
EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
_SKETCH, _ROUGH = (128, 72), Interpolation.FAST_BILINEAR


class Converter:
    """Makes one stream's pictures upright, deinterlaced BGR with square pixels, of one size.

    Of 3D it takes one eye.
    """

    def __init__(
        self,
        stream: VideoStream,
        canvas: Canvas | None = None,
        packing: Packing = FLAT,
        side: int | None = None,
    ) -> None:
        """`canvas` is that of the clip's earlier pictures. `packing` holds until a key frame."""
        self.packing, self._side = packing, side or VIDEO_SIDE
        self._codec = stream.codec_context
        self._first_size = self._codec.width, self._codec.height
        self._first_aspect = stream.sample_aspect_ratio
        self._reformatter, self._sketcher = VideoReformatter(), VideoReformatter()
        self._how = EXACT if side else None
        self.canvas = canvas

    @property
    def size(self) -> Size:
        """The first picture's upright size in square source pixels."""
        return self.canvas.source if self.canvas else self._first_size

    def see(self, picture: VideoFrame) -> None:
        """For every picture decoded: a key frame's packing holds for those that follow it."""
        if picture.key_frame:
            self.packing = packing_of(picture) or FLAT

    def convert(self, picture: VideoFrame, time: float, duration: float = 0.0) -> Frame:
        turn, packing = display_turn(picture), packing_of(picture) or self.packing
        size = turn.size(self._true_size(picture, packing))
        self.canvas = canvas = self.canvas or Canvas(size, self._side)
        image = turn.image(self._colour(picture, packing, turn.size(canvas.room_for(size))))
        return Frame(canvas.letterbox(image), time, duration, canvas.zoom)

    def sketch(self, picture: VideoFrame, time: float, duration: float) -> Frame:
        """A tiny copy for next to nothing, neither upright nor in shape: enough to place a cut."""
        return Frame(_bgr(self._sketcher, picture, _SKETCH, _ROUGH), time, duration)

    def _true_size(self, picture: VideoFrame, packing: Packing) -> Size:
        size, aspect = (picture.width, picture.height), self._aspect(picture)
        squeeze = 1.0
        if not packing.interleaved:
            size, squeeze = packing.size(size), packing.across / packing.down
            squeeze /= 2 if self._is_field(picture) else 1
        if squeeze != 1 and picture.side_data.get("SPHERICAL") is None:
            aspect *= stretch(size, aspect, squeeze)
        # A view of half the height gets its rows back, rather than lose half its columns too.
        rows = 2 if squeeze < 1 and aspect < _HALF_OR_WHOLE else 1
        return max(1, round(size[0] * aspect * rows)), size[1] * rows

    def _is_field(self, picture: VideoFrame) -> bool:
        """HEVC has no interlaced frames: each field is a picture of its own."""
        return picture.interlaced_frame and self._codec.name == "hevc"

    def _aspect(self, picture: VideoFrame) -> float:
        # The container's word counts, but it only describes the size that the stream began with.
        as_begun = (picture.width, picture.height) == self._first_size
        aspect = float((self._first_aspect if as_begun else self._codec.sample_aspect_ratio) or 1)
        return aspect if 1 / _WIDEST_PIXEL <= aspect <= _WIDEST_PIXEL else 1.0

    def _colour(self, picture: VideoFrame, packing: Packing, size: Size) -> Image:
        is_woven = picture.interlaced_frame and not self._is_field(picture)
        if packing == FLAT and not is_woven:
            return _bgr(self._reformatter, picture, size, self._how)
        image = _bgr(self._reformatter, picture, (picture.width, picture.height), self._how)
        # One field is one instant, and needs no neighbours, which sampling does not decode.
        return resized(np.ascontiguousarray(packing.view(image[:: 1 + is_woven])), size)


def _bgr(by: VideoReformatter, picture: VideoFrame, size: Size, how: Interpolation | None) -> Image:
    picture.colorspace = NEAREST_MATRIX.get(picture.colorspace, picture.colorspace)
    return by.reformat(picture, *size, "bgr24", interpolation=how, threads=1).to_ndarray()


def display_turn(picture: VideoFrame) -> Turn:
    """The picture's display matrix, to the nearest quarter turn."""
    matrix = picture.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Turn()
    xx, xy, _, yx, yy = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    return Turn(True, yx < 0, xy < 0) if abs(xy) > abs(xx) else Turn(False, xx < 0, yy < 0)
