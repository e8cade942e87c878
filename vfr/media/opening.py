"""Choosing the reader for a path."""

from os.path import isdir
from pathlib import Path

from vfr.errors import MediaError
from vfr.media.clip import Clip
from vfr.media.files import has_photo_suffix, media_files
from vfr.media.frame_folder import FrameFolder, is_frame_folder
from vfr.media.photo import Photo
from vfr.media.video import Video


def open_clip(path: Path) -> Clip:
    """A video, a photo or a folder of one clip's frames. Raises MediaError naming the cause."""
    if isdir(path):
        if is_frame_folder(path):
            return FrameFolder(path)
        if media_files(path):
            raise MediaError("not one clip's frames, which are numbered images of one size")
        raise MediaError("no videos or photos in this folder")
    return Photo(path) if has_photo_suffix(path) else Video(path)


def frame_times(path: Path) -> list[float]:
    """The time of every frame that `open_clip(path).frames()` gives."""
    return open_clip(path).times()
