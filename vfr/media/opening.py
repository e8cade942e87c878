"""Choosing the reader for a path."""

from contextlib import suppress
from pathlib import Path

from vfr.errors import MediaError
from vfr.media import kinds
from vfr.media.clip import Clip
from vfr.media.files import check_file, is_folder, media_files
from vfr.media.frame_folder import FrameFolder, is_numbered
from vfr.media.imaging import NotAnImageError
from vfr.media.photo import open_photo
from vfr.media.video import Video

NO_FOOTAGE = "no videos or photos in this folder"


def open_clip(path: Path) -> Clip:
    """A video, a photo or a folder of one clip's frames. Raises MediaError naming the cause."""
    if not is_folder(path):
        return _open_file(path)
    if is_numbered(path):
        return FrameFolder(path)
    if media_files(path):
        raise MediaError("not one clip's frames, which are numbered images of one size")
    raise MediaError(NO_FOOTAGE)


def frame_times(path: Path) -> list[float]:
    """The time of every frame."""
    return open_clip(path).times()


def _open_file(path: Path) -> Clip:
    """The suffix says which reader to try first, but the content decides."""
    if kinds.suffix(path) in kinds.UNSUPPORTED:
        check_file(path)
        raise MediaError(f"vfr cannot read {path.suffix} files; export it as JPEG, TIFF or MP4")
    if kinds.suffix(path) not in kinds.VIDEOS:
        try:
            return open_photo(path)
        except NotAnImageError:
            return Video(path)
    try:
        return Video(path)
    except MediaError:
        with suppress(MediaError):
            return open_photo(path)
        raise
