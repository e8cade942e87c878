"""The decoders of large photos, tried on small ones against the libraries' own."""

import struct
from functools import partial

import numpy as np
import PIL.Image
import pytest
import tifffile

from tests.clips import PHOTOS, _oriented, cut_in_half, moving_pictures, write_photo
from vfr.errors import MediaError
from vfr.media import decoders, open_clip
from vfr.media.decoders import base
from vfr.media.imaging import ImageReader, open_image


def _tiff(path, image, kind="u1", orientation=1, **how):
    pixels = (image[..., ::-1] * {"u1": 1, "u2": np.uint16(16), "f4": 1 / 255}[kind]).astype(kind)
    pixels = np.moveaxis(pixels, 2, 0) if how.get("planarconfig") else pixels
    tags = [(0x0112, "H", 1, orientation)]
    tifffile.imwrite(path, pixels, photometric="rgb", extratags=tags, **how)
    return path


def _half_clear(path, image, **how):
    alpha = np.full(image.shape[:2], 255, np.uint8)
    alpha[:, : image.shape[1] // 2] = 60
    PIL.Image.fromarray(np.dstack([image[..., ::-1], alpha])).save(path, quality=92, **how)
    return path


def _turned_grid(path, image, orientation):
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    return write_photo(path, image, exif=exif.tobytes(), tile_size=64)


def _tags_last(path, image):
    data = _oriented(path, image, 6).read_bytes()
    start = data.index(b"eXIf") - 4
    end = start + 12 + int.from_bytes(data[start : start + 4])
    path.write_bytes(data[:start] + data[end:-12] + data[start:end] + data[-12:])
    return path


_SUFFIXES = ("png", "tiff", "webp", "heic", "avif", "ppm", "pgm", "pnm")
VARIANTS = {
    **{name: write for name, write in PHOTOS.items() if name.endswith(_SUFFIXES)},
    **{f"half-clear.{each}": _half_clear for each in ("png", "tiff", "webp", "heic", "avif")},
    **{f"grid-{n}.heic": partial(_turned_grid, orientation=n) for n in range(1, 9)},
    **{f"turned-{n}.tiff": partial(_tiff, orientation=n, rowsperstrip=7) for n in (3, 5, 8)},
    "odd.heic": lambda path, image: write_photo(path, image[:-5, :-3]),
    "444.heic": partial(write_photo, chroma=444),
    "444.avif": partial(write_photo, subsampling="4:4:4"),
    "grey.avif": partial(write_photo, mode="L"),
    "lossless.webp": partial(_half_clear, lossless=True),
    "tags-last.png": _tags_last,
    "4-bit.png": partial(write_photo, mode="P", bits=4),
    "1-bit.png": partial(write_photo, mode="1"),
    "clear-colour.png": partial(write_photo, mode="P", transparency=3),
    "lzw.tiff": partial(write_photo, compression="tiff_lzw", strip_size=2000),
    "jpeg.tiff": partial(write_photo, compression="jpeg", strip_size=2000),
    "palette.tiff": partial(write_photo, mode="P"),
    "tiles.tiff": partial(_tiff, tile=(32, 48), compression="zlib", predictor=True),
    "planes.tiff": partial(_tiff, planarconfig="separate", rowsperstrip=10),
    "big.tiff": partial(_tiff, bigtiff=True),
    "deep-tiles.tiff": partial(_tiff, kind="u2", tile=(32, 48), byteorder=">", orientation=6),
    "deep-float.tiff": partial(_tiff, kind="f4", compression="zlib", orientation=6, rowsperstrip=9),
    "plain.jp2": lambda path, image: write_photo(path, image[:-1, :-1]),
}


@pytest.fixture(scope="module")
def picture():
    return moving_pictures(1, (300, 200))[0]


def in_parts(monkeypatch):
    monkeypatch.setattr(decoders, "_WHOLE_BYTES", 0)
    monkeypatch.setattr(base, "BAND_PIXELS", 5000)
    monkeypatch.delattr(decoders.Whole, "decode")


@pytest.mark.parametrize("name", VARIANTS)
def test_in_parts_it_is_the_same_picture(name, picture, tmp_path, monkeypatch):
    path = VARIANTS[name](tmp_path / name, picture)
    expected, _ = (first := ImageReader(150)).read(path)
    in_parts(monkeypatch)
    image, is_whole = (second := ImageReader(150)).read(path)
    assert (is_whole, image.shape) == (True, expected.shape)
    assert second.canvas.source == first.canvas.source
    is_lossy = name.endswith(("webp", "heic", "avif", "jp2"))
    assert np.abs(image - expected.astype(int)).mean() < (3 if is_lossy else 0.01)


def test_shrinking_by_bands_is_pillows_own(picture, tmp_path, monkeypatch):
    """Corrections follow a photo by the hash of these pixels."""
    monkeypatch.setattr(base, "BAND_PIXELS", 5000)
    image, _ = ImageReader(177).read(write_photo(tmp_path / "a.png", picture))
    assert np.array_equal(image, PIL.Image.fromarray(picture).resize((177, 118), 2))


@pytest.mark.parametrize("name", ["plain.png", "16-bit.png"])
def test_in_parts_a_cut_png_gives_its_top(name, picture, tmp_path, monkeypatch):
    in_parts(monkeypatch)
    image, is_whole = ImageReader(300).read(cut_in_half(VARIANTS[name](tmp_path / name, picture)))
    assert not is_whole and np.array_equal(image[:60], picture[:60]) and not image[-60:].any()


@pytest.mark.parametrize("name", ["tiles.tiff", "big.tiff", "plain.ppm", "grid-1.heic", "444.avif"])
def test_in_parts_no_cut_photo_passes(name, picture, tmp_path, monkeypatch):
    in_parts(monkeypatch)
    with pytest.raises(MediaError, match="damaged"):
        ImageReader(300).read(cut_in_half(VARIANTS[name](tmp_path / name, picture)))


@pytest.mark.parametrize("is_progressive", [True, False])
def test_a_jpeg_that_needs_too_much_is_refused_from_its_header(picture, tmp_path, is_progressive):
    path = write_photo(tmp_path / "a.jpg", picture, progressive=is_progressive)
    data = path.read_bytes().replace(struct.pack(">HH", 200, 300), struct.pack(">HH", 12240, 16320))
    if not is_progressive:  # a scan for each colour
        data = data.replace(b"\xff\xda\0\x0c\x03", b"\xff\xda\0\x0c\x01")
    path.write_bytes(data)
    with pytest.raises(MediaError, match=r"16320×12240 is over the limit for this kind of JPEG"):
        next(open_clip(path).frames())


@pytest.mark.parametrize(
    ("size", "how"),
    [
        *(((side, side), {}) for side in (8191, 15_811)),
        ((13_000, 10_000), {"progressive": True}),
        *(((side, side), {"progressive": True, "subsampling": 0}) for side in (6900, 7850)),
    ],
)
def test_a_jpeg_within_its_limit_is_taken_whatever_its_shape(picture, tmp_path, size, how):
    path = write_photo(tmp_path / "a.jpg", picture, **how)
    stated = struct.pack(">HH", *size[::-1])
    path.write_bytes(path.read_bytes().replace(struct.pack(">HH", 200, 300), stated))
    with open_image(path) as opened:
        assert decoders.decoder_for(opened, path, 4096).memory <= 440e6
        assert opened.width > 3000
