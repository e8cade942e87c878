"""Benchmark videos, at x264's defaults and 30 frames/s. Each is made once and kept."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np

from vfr.media import open_clip
from vfr.records import Image

RATE = 30
SIZES = {"480p": (640, 480), "1080p": (1920, 1080)}
# Only so much is encoded; longer videos repeat its packets, and cost as much to decode.
_ENCODED_SECONDS = 12


class Videos:
    def __init__(self, data: Path, folder: Path) -> None:
        self._video, self._folder = data / "video", folder
        self.crowd = self._video / "crowd" / "crowd.mp4"

    def get(self, kind: str, size: str, seconds: int) -> Path:
        """`kind` is `clean`, or `talker` for the same with grain."""
        encoded, path = (self._folder / f"{kind}-{size}{end}.mp4" for end in ("", f"-{seconds}"))
        if not encoded.exists():
            _encode(encoded, islice(self._frames(kind, SIZES[size]), _ENCODED_SECONDS * RATE))
        if not path.exists():
            _repeat(encoded, path, seconds)
        return path

    def looped(self, clip: Path, seconds: int, *, grain: bool = False) -> Path:
        """A clip's own packets again and again, or with `grain` those of a 720p copy."""
        name = f"{clip.parent.name}{'-720p' * grain}"
        encoded, path = (self._folder / f"{name}{end}.mp4" for end in ("", f"-{seconds}"))
        if grain and not encoded.exists():
            rng, source = np.random.default_rng(0), open_clip(clip)
            pictures = (cv2.resize(each.image, (1280, 720)) for each in source.frames())
            _encode(encoded, (_grainy(each, rng) for each in pictures), Fraction(source.frame_rate))
        if not path.exists():
            _repeat(encoded if grain else clip, path, seconds)
        return path

    def _frames(self, kind: str, size: tuple[int, int]) -> Iterator[Image]:
        rng = np.random.default_rng(0)
        talker = min((self._video / "grid").glob("*/*.mpg"))
        shot = [frame.image for frame in open_clip(talker).frames()]
        for picture in islice(cycle(shot + shot[::-1]), _ENCODED_SECONDS * RATE):
            height, width = picture.shape[:2]
            zoom = size[1] / height
            warp = np.array([[zoom, 0, (size[0] - zoom * width) / 2], [0, zoom, 0]])
            image = cv2.warpAffine(picture, warp, size, borderMode=cv2.BORDER_REPLICATE)
            yield image if kind == "clean" else _grainy(image, rng)


def _grainy(image: Image, rng: np.random.Generator) -> Image:
    """Enlarged pictures lack a camera's noise, and so decode unusually fast."""
    grain = (rng.standard_normal((*image.shape[:2], 1), np.float32) * 7).astype(np.int16)
    return np.clip(image + grain, 0, 255).astype(np.uint8)


def _encode(path: Path, frames: Iterator[Image], rate: Fraction | int = RATE) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate)
        stream.thread_type = "FRAME"  # as x264 has it; PyAV would cut each frame into slices
        for index, image in enumerate(frames):
            if index == 0:
                stream.codec_context.height, stream.codec_context.width = image.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        container.mux(stream.encode(None))


def _repeat(source: Path, path: Path, seconds: int) -> None:
    with av.open(str(source)) as container, av.open(str(path), "w") as output:
        own = container.streams.video[0]
        stream, shift = output.add_stream_from_template(own), 0
        while True:
            container.seek(0)
            packets = [each for each in container.demux(own) if each.size]
            first, last = min(each.pts for each in packets), max(packets, key=lambda each: each.pts)
            length = last.pts + last.duration - first
            for packet in packets:
                packet.pts, packet.dts = packet.pts + shift - first, packet.dts + shift - first
                if packet.dts * own.time_base >= seconds:
                    return
                packet.stream = stream
                output.mux(packet)
            shift += length
