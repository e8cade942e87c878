"""The stated limits. They lie above real use."""

from vfr.errors import MediaError

MAX_VIDEO_PIXELS = 40_000_000  # 8K is 33 to 36 million
MAX_PHOTO_PIXELS = 250_000_000  # a phone's 200 are 16,320×12,240
MAX_SIDE = 200_000  # a row of pixels is always decoded whole
# For all the photos that a process has in hand. With its libraries it then stays under 700 MB.
PHOTO_BYTES = 440_000_000
# Pictures with a longer side than these are read smaller.
VIDEO_SIDE = 1920
PHOTO_SIDE = 4096
MAX_NAME_LENGTH = 200


def check_size(width: int, height: int, max_pixels: int) -> None:
    if width * height > max_pixels:
        raise MediaError(
            f"too large: {width}×{height} is over the limit of {max_pixels // 10**6} megapixels"
        )
    if max(width, height) > MAX_SIDE:
        raise MediaError(f"too large: {width}×{height} is over the limit of {MAX_SIDE:,} a side")
