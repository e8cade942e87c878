"""Get a file from Hugging Face, telling it nothing but which file."""

import threading
from concurrent.futures import Future
from pathlib import Path

from vfr.errors import DownloadError

_ANSWER_SECONDS = 6.0


def cached(repository: str, file: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    found = try_to_load_from_cache(repository, file)
    return Path(found) if isinstance(found, str) else None


def download(repository: str, file: str) -> Path:
    """A fresh copy, in place of any that the cache holds."""
    from huggingface_hub import constants, hf_hub_download
    from huggingface_hub.utils import logging

    constants.HF_HUB_DISABLE_TELEMETRY = True
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # or it advises a token, which we never send
    try:
        _knock(repository, file)
        return Path(hf_hub_download(repository, file, token=False, force_download=True))
    except Exception as error:  # the client passes on errors of several HTTP libraries
        cause = "offline mode is on" if constants.HF_HUB_OFFLINE else _cause(error)
        raise DownloadError(
            f"could not download {file} from huggingface.co/{repository}: {cause}; "
            "a model folder (`models`) needs no download"
        ) from error
    finally:
        logging.set_verbosity(verbosity)


def _knock(repository: str, file: str) -> None:
    """Raise soon if the hub will not answer. Behind a firewall the client waits for minutes."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    answer: Future[object] = Future()

    def ask() -> None:
        try:
            answer.set_result(get_hf_file_metadata(hf_hub_url(repository, file), token=False))
        except Exception as error:
            answer.set_exception(error)

    threading.Thread(target=ask, daemon=True).start()
    answer.result(_ANSWER_SECONDS)


def _cause(error: Exception) -> str:
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the hub refused (HTTP {status})"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror} ({error.filename})" if error.filename else error.strerror
    if "CERTIFICATE" in str(error).upper():
        return "its certificate is not trusted"
    return "it cannot be reached, so this machine may be offline"
