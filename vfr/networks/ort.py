"""onnxruntime, if it is installed, kept from printing and from reporting to its maker."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from importlib.util import find_spec
from typing import Any

from vfr.errors import ModelError, notify
from vfr.records import Floats

CPU = "CPUExecutionProvider"
Session = Callable[[Floats], list[Floats]]  # from a network's input to its outputs
_ONLY_FATAL = 4


def session(model: bytes, providers: Mapping[str, Mapping[str, str]]) -> Session:
    """On the first of `providers`, with its options, that starts."""
    options = library().SessionOptions()
    options.log_severity_level = _ONLY_FATAL
    options.intra_op_num_threads = 1  # the other cores are decoding
    options.enable_mem_pattern = False  # DirectML cannot use it
    # Its own way to fall back prints on stdout, among our results.
    opened = library().InferenceSession(
        model, options, providers=list({**providers, CPU: {}}.items()), enable_fallback=False
    )
    if opened.get_providers()[0] not in providers:
        raise ModelError(f"{next(iter(providers))} did not start; check its drivers and libraries")
    name = opened.get_inputs()[0].name
    return lambda inputs: opened.run(None, {name: inputs})


@cache
def library() -> Any:
    if find_spec("onnxruntime") is None:
        return None
    # Read at the import, which otherwise writes a device id and reports to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        notify(f"onnxruntime is installed, but not used: {reason(error)}")
        return None
    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_ONLY_FATAL)
    # Loading CUDA from its wheels prints any failure. To redirect stdout instead would also
    # swallow the results that other threads print.
    vars(onnxruntime)["print"] = lambda *_: None
    onnxruntime.preload_dlls()
    return onnxruntime


def reason(error: Exception) -> str:
    """What a run time complains of, on one line."""
    return " ".join(str(getattr(error, "err", None) or error).replace(">", " ").split())
