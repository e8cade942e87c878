"""What a file's or a folder's name says that it is."""

from pathlib import Path


def _suffixes(words: str) -> frozenset[str]:
    return frozenset(f".{word}" for word in words.split())


PHOTOS = _suffixes(
    "jpg jpeg jpe jfif mpo png apng gif bmp tif tiff webp heic heif hif avif jp2 pgm ppm pbm pnm"
)
VIDEOS = _suffixes(
    "mp4 m4v mov qt 3gp 3g2 mkv webm avi divx flv f4v mpg mpeg mpe m1v m2v vob mod tod ts mts trp "
    "m2ts m2t wmv asf ogv mxf nut rm rmvb dv wtv dav ivf y4m h264 264 h265 265 hevc mjpeg mjpg"
)
# Pictures that vfr cannot read. Many camera RAW files would pass for a TIFF of their thumbnail.
UNSUPPORTED = _suffixes(
    "dng cr2 cr3 crw nef nrw arw sr2 srf raf orf rw2 rwl pef srw x3f 3fr iiq erf kdc mrw gpr "
    "r3d braw ari crm jxl jxr dpx cin exr hdr psd tga"
)
FOOTAGE = PHOTOS | VIDEOS | UNSUPPORTED
# Files that are no footage, though they are somebody's work.
DOCUMENTS = _suffixes(
    "pdf doc docx xls xlsx ppt pptx odt ods odp pages numbers key epub exe dll mat npy npz onnx "
    "prproj aep drp aaf avb mid opus ape wv"
)
# What cameras, editors, players and vfr keep beside footage. Any plain text is taken for one too.
_SIDECARS = _suffixes(
    "xmp aae thm lrv lrf xml json txt csv srt vtt ass ssa sub idx sup cpi mpl bdm bdmv clpi mpls "
    "ifo bup bim moi pek cfa sfk pp3 dop db ini lnk ctg vfr vfrx vfr-journal vfrx-journal"
)
# Where archivers, file servers and desktops keep thumbnails, snapshots and deleted files.
_SYSTEM_FOLDERS = {
    *("#recycle", "@recycle", "$recycle.bin", "recycler", "recycled", "network trash folder"),
    *("#snapshot", "~snapshot", "@recently-snapshot", "@sharesnap", "@sharebin", "@tmp"),
    *("@eadir", "@__thumb", "@transcode", "thmbnl", "__macosx", "__pycache__", "temporary items"),
    *("system volume information", "thevolumesettingsfolder", "lost+found", "lost.dir"),
}


def suffix(path: Path) -> str:
    return path.suffix.lower()


def is_system(path: Path) -> bool:
    return path.name.startswith((".", "~$")) or path.name.casefold() in _SYSTEM_FOLDERS


def is_sidecar(path: Path) -> bool:
    return suffix(path) in _SIDECARS
