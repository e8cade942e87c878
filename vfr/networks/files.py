"""Find an ONNX file and prove that it is the one meant."""

import hashlib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from vfr.errors import ModelError

_HUB_REPOSITORIES = {
    "face_detection_yunet_2023mar.onnx": "opencv/face_detection_yunet",
    "face_recognition_sface_2021dec.onnx": "opencv/face_recognition_sface",
}
_LFS_POINTER = b"version https://git-lfs"


@dataclass(frozen=True)
class Network:
    """Settings that name an ONNX file. Two are equal when their content is, wherever it lies."""

    file: str = field(default="", compare=False)  # a path, or the name of a file on the hub
    sha256: str = ""

    def verified_path(self) -> Path:
        return _verified(self.file, self.sha256)


@cache
def _verified(file: str, sha256: str) -> Path:
    path = _download(file) if file in _HUB_REPOSITORIES else Path(file)
    if not path.is_file():
        raise ModelError(f"the model {path} is missing; give its folder with --models")
    with path.open("rb") as stream:
        if stream.read(len(_LFS_POINTER)) == _LFS_POINTER:
            raise ModelError(f"{path} is a Git LFS pointer, not the model; run 'git lfs pull'")
        stream.seek(0)
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    if found != sha256:
        raise ModelError(
            f"{path} has the wrong SHA-256 hash ({found[:12]}…, not {sha256[:12]}…); "
            "delete it and get it again"
        )
    return path


def _download(file: str) -> Path:
    """The hub's copy. Once that is cached, the network is never touched again."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    repository = _HUB_REPOSITORIES[file]
    if isinstance(cached := try_to_load_from_cache(repository, file), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(repository, file))
    except Exception as error:  # the client passes on errors of several HTTP libraries
        raise ModelError(
            f"could not download {file} from huggingface.co/{repository} "
            f"({type(error).__name__}); check the connection, or give a model folder with --models"
        ) from error
