"""Reading footage as people have it: videos, photos and folders of frames."""

from vfr.media.clip import Clip
from vfr.media.clock import Clock
from vfr.media.container import open_container
from vfr.media.convert import Converter
from vfr.media.files import fingerprint, media_files
from vfr.media.frame_folder import is_frame_folder
from vfr.media.names import clean_name
from vfr.media.opening import frame_times, open_clip
from vfr.media.probes import find_probes
from vfr.media.sampling import Pace
from vfr.media.streams import video_stream

__all__ = [
    "Clip",
    "Clock",
    "Converter",
    "Pace",
    "clean_name",
    "find_probes",
    "fingerprint",
    "frame_times",
    "is_frame_folder",
    "media_files",
    "open_clip",
    "open_container",
    "video_stream",
]
