import struct
import zlib

import numpy as np
import PIL.Image
import pytest
from pytest import approx

from tests.clips import (
    PHOTOS,
    SAME,
    cut_in_half,
    difference,
    moving_pictures,
    write_animation,
    write_frames,
    write_photo,
)
from tests.faces import scene
from tests.shared import IMAGES, VIDEO, needs_shared
from vfr.demo import PEOPLE
from vfr.errors import MediaError
from vfr.media import Pace, find_probes, frame_times, is_frame_folder, open_clip


@pytest.mark.parametrize("name", PHOTOS)
def test_every_variant_gives_the_clean_picture(name, tmp_path, pictures):
    clip = open_clip(PHOTOS[name](tmp_path / name, pictures[0]))
    (frame,) = clip.frames(Pace())
    assert (clip.is_photo, clip.size, clip.duration, clip.damage) == (True, (128, 96), 0, None)
    assert (frame.image.shape, frame.image.dtype, frame.time) == ((96, 128, 3), np.uint8, 0)
    assert difference(frame.image, pictures[0]) < SAME
    assert "grey" in name or np.abs(frame.image - pictures[0].astype(int)).mean() < 6


def test_what_is_transparent_is_not_seen(tmp_path):
    PIL.Image.new("RGBA", (8, 8), (10, 20, 30, 0)).save(tmp_path / "a.png")
    assert next(open_clip(tmp_path / "a.png").frames()).image.min() == 255


def test_a_pattern_in_a_name_is_literal(tmp_path, pictures):
    write_frames(tmp_path, pictures[1:4])
    (frame,) = open_clip(write_photo(tmp_path / "%d.png", pictures[0])).frames()
    assert np.array_equal(frame.image, pictures[0])


def test_a_photo_named_as_a_video_is_a_photo(tmp_path, pictures):
    assert open_clip(write_photo(tmp_path / "a.mp4", pictures[0], format="PNG")).is_photo


def test_a_huge_photo_is_read_smaller_and_says_so(tmp_path):
    (picture,) = moving_pictures(1, (512, 8192))
    clip = open_clip(PHOTOS["exif-6.jpg"](tmp_path / "a.jpg", picture))
    (frame,) = clip.frames()
    assert (clip.size, frame.image.shape, frame.zoom) == ((512, 8192), (4096, 256, 3), 2)
    assert difference(picture, frame.image) < 2


@pytest.mark.parametrize(
    ("stored", "drafted", "read"), [(4000, 4000, 4000), (8064, 8064, 4096), (8800, 4400, 4096)]
)
def test_a_jpeg_gives_the_pixels_that_stored_indexes_know_it_by(tmp_path, stored, drafted, read):
    noise = np.random.default_rng(0).integers(0, 255, (stored // 32, stored, 3), np.uint8)
    PIL.Image.fromarray(noise).save(tmp_path / "a.jpg")
    (frame,) = open_clip(tmp_path / "a.jpg").frames()
    with PIL.Image.open(tmp_path / "a.jpg") as picture:
        picture.draft(None, (drafted, drafted // 32))
        wanted = picture.resize((read, read // 32), PIL.Image.Resampling.BILINEAR)
    np.testing.assert_array_equal(frame.image[..., ::-1], wanted)


def test_a_phones_200_megapixels_are_read(tmp_path, pictures):
    PIL.Image.fromarray(pictures[0][..., 0]).resize((16_320, 12_240), 0).save(tmp_path / "a.jpg")
    clip = open_clip(tmp_path / "a.jpg")
    (frame,) = clip.frames()
    assert (clip.size, frame.image.shape) == ((16_320, 12_240), (3072, 4096, 3))


@pytest.mark.parametrize("suffix", ["png", "tiff"])
def test_a_deep_photo_is_made_upright(tmp_path, pictures, suffix):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    stored = np.ascontiguousarray(np.rot90(pictures[0][..., 1])).astype(np.uint16) * 16
    PIL.Image.fromarray(stored).save(tmp_path / f"a.{suffix}", exif=exif)
    (frame,) = open_clip(tmp_path / f"a.{suffix}").frames()
    assert np.abs(frame.image[..., 1] - pictures[0][..., 1].astype(int)).max() <= 1


@pytest.mark.parametrize(
    ("name", "tags"), [("a.dng", {}), ("a.NEF", {}), ("a.tif", {0xC612: b"\1\4\0\0"})]
)
def test_a_raw_file_is_not_read_as_its_thumbnail(tmp_path, pictures, name, tags):
    PIL.Image.fromarray(pictures[0]).save(tmp_path / name, "TIFF", tiffinfo=tags)
    with pytest.raises(MediaError, match=r"cannot read .* export it"):
        open_clip(tmp_path / name)


@pytest.mark.parametrize("side", [16_000, 60_000])
def test_a_photo_beyond_the_limit_is_refused_from_its_header(tmp_path, pictures, side):
    data = write_photo(tmp_path / "a.png", pictures[0]).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    (tmp_path / "a.png").write_bytes(
        data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:]
    )
    with pytest.raises(MediaError, match="too large"):
        open_clip(tmp_path / "a.png")


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_a_cut_photo_gives_its_top_and_says_so(tmp_path, pictures, suffix):
    clip = open_clip(cut_in_half(write_photo(tmp_path / f"a.{suffix}", pictures[0])))
    (frame,) = clip.frames()
    assert "cut short" in clip.damage and difference(frame.image[:14], pictures[0][:14]) < 2


@pytest.mark.parametrize("suffix", ["webp", "heic", "tiff", "pgm", "avif", "bmp", "gif"])
def test_no_cut_photo_passes_as_whole(tmp_path, pictures, suffix):
    try:
        clip = open_clip(cut_in_half(write_photo(tmp_path / f"a.{suffix}", pictures[0])))
        list(clip.frames())
        message = clip.damage
    except MediaError as error:
        message = str(error)
    assert "damaged" in message


def test_an_animation_keeps_its_own_delays(tmp_path, pictures):
    path = write_animation(tmp_path / "a.gif", pictures[:4], [50, 0, 700, 20])
    assert frame_times(path) == approx([0, 0.05, 0.15, 0.85])


def test_a_frame_folder_plays_in_natural_order(tmp_path, pictures):
    write_frames(tmp_path, pictures[:75], "frame{}.BMP")
    for litter in (".DS_Store", "._frame1.BMP", "Thumbs.db", "labels.csv", "frame1.BMP.xmp"):
        (tmp_path / litter).write_text("x")
    clip = open_clip(tmp_path)
    frames = list(clip.frames())
    assert np.array_equal([frame.image for frame in frames], pictures[:75])
    assert [frame.time for frame in frames] == frame_times(tmp_path) == approx(np.arange(75) / 25)
    assert (clip.size, clip.duration, clip.damage) == ((128, 96), 3, None)
    assert not clip.stills and not clip.is_photo
    sampled = [round(frame.time * 25) for frame in clip.frames(Pace())]
    assert sampled == [*range(0, 74, 3), 74]


@pytest.mark.parametrize("bad", ["1.png", "3.png"])
@pytest.mark.parametrize("harm", [cut_in_half, lambda path: path.write_bytes(b"")])
def test_one_bad_frame_is_left_out_and_named(tmp_path, pictures, bad, harm):
    harm(write_frames(tmp_path, pictures[:5]) / bad)
    clip = open_clip(tmp_path)
    assert [frame.time for frame in clip.frames()][-2:] == approx([0.12, 0.16])
    assert bad in clip.damage and "4 of 5" in clip.damage


def test_unrelated_numbered_photos_are_stills_and_none_is_skipped(tmp_path):
    photos = [moving_pictures(1, (32, 32), seed)[0] for seed in range(60)]
    clip = open_clip(write_frames(tmp_path, photos, "IMG_{:04}.jpg"))
    assert clip.stills and len(list(clip.frames(Pace()))) == 60


@pytest.mark.parametrize("burst", [1, 2, 3, 5, 8])
def test_bursts_are_photos(tmp_path, burst):
    photos = [each for seed in range(12) for each in moving_pictures(burst, (64, 48), seed)]
    assert len(find_probes([write_frames(tmp_path, photos)])) == 12 * burst


def test_what_a_camera_named_or_tagged_is_photos_however_alike(tmp_path, pictures):
    exif = PIL.Image.Exif()
    exif[0x0110] = "A camera"
    write_frames(tmp_path / "named", pictures[:20], "IMG_{:04}.JPG")
    for number, picture in enumerate(pictures[:20]):
        write_photo(tmp_path / "tagged" / f"{number}.jpg", picture, exif=exif.tobytes())
    write_frames(tmp_path / "video", pictures[:20], "img_{:05}.jpg")
    assert len(find_probes([tmp_path])) == 20 + 20 + 1


def test_portraits_before_one_backdrop_are_photos(tmp_path):
    portraits = [scene((person, 1, 160, 120, 1)) for person in PEOPLE]
    assert len(find_probes([write_frames(tmp_path, portraits)])) == len(PEOPLE)


@pytest.mark.parametrize(
    "sizes", [{"1": 8}, {"1": 8, "2": 9}, {"alice": 8, "bob": 8}, {"a1": 8, "b2": 8}]
)
def test_other_folders_of_photos_are_not_clips(tmp_path, sizes):
    for stem, side in sizes.items():
        write_photo(tmp_path / f"{stem}.png", np.zeros((side, side, 3), np.uint8))
    assert not is_frame_folder(tmp_path)
    with pytest.raises(MediaError, match="numbered images of one size"):
        open_clip(tmp_path)


@needs_shared
def test_real_photos_are_stills_and_real_frames_are_not(tmp_path):
    assert len(find_probes([IMAGES / "lfw/enrol"])) == 790
    walk = [
        frame.image for frame in open_clip(find_probes([VIDEO / "chokepoint_walk"])[0]).frames()
    ]
    assert not open_clip(write_frames(tmp_path, walk, "{}.jpg")).stills
