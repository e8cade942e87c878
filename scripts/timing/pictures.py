"""The benchmark's videos and photos."""

from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
import pillow_heif

from vfr.media import open_clip
from vfr.records import Image

# Each with its bits a second, as a video site might have it.
SIZES = {"480p": ((640, 480), 1_500_000), "1080p": ((1920, 1080), 8_000_000)}


def talker(clip: Path, size: str, is_jumpy: bool, path: Path) -> None:
    """A shot twice over, at 30 frames a second: the second time backwards, or after a jump."""
    (width, height), bit_rate = SIZES[size]
    shot = [frame.image for frame in open_clip(clip).frames()]
    zoom = height / len(shot[0])
    warp = np.array([[zoom, 0, (width - zoom * shot[0].shape[1]) / 2], [0, zoom, 0]])
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 30, {"preset": "faster"}, bit_rate=bit_rate)
        # As x264 has it; PyAV would cut each frame into slices.
        stream.width, stream.height, stream.codec_context.thread_type = width, height, "FRAME"
        for picture in shot + (shot if is_jumpy else shot[::-1]):
            image = cv2.warpAffine(picture, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(_grainy(image), "bgr24")))
        container.mux(stream.encode(None))


def photo(clip: Path, megapixels: int, path: Path) -> None:
    """A frame of the clip, as large as a phone's photo."""
    pillow_heif.register_heif_opener()
    (frame,) = islice(open_clip(clip).frames(), 200, 201)
    side = round((megapixels / 12) ** 0.5 * 1000)
    image = _grainy(cv2.resize(frame.image, (4 * side, 3 * side)))
    quickly = {"enc_params": {"preset": "ultrafast"}}
    how = {"quality": 55, **quickly} if path.suffix == ".heic" else {"quality": 90}
    PIL.Image.fromarray(image[..., ::-1]).save(path, **how)


def _grainy(image: Image) -> Image:
    """Enlarged pictures lack a camera's noise, and so decode unusually fast."""
    grain = cv2.randn(np.empty(image.shape[:2], np.int8), 0, 4)
    return cv2.add(image, cv2.merge([grain] * 3), dtype=cv2.CV_8U)


def repeat(source: Path, seconds: int, path: Path) -> None:
    """A video's own packets again and again, which cost as much to decode each time."""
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
