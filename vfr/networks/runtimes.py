"""Run an ONNX network: on OpenCV, or on a GPU if an onnxruntime for one is installed."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from vfr.errors import ModelError, notify
from vfr.opencv import Pool, quiet_opencv
from vfr.records import Floats

Shape = tuple[int, ...]
Runner = Callable[[Floats], Floats]

_GPUS = ("CUDAExecutionProvider", "ROCMExecutionProvider", "DmlExecutionProvider")
_CPU = "CPUExecutionProvider"


def run(path: Path, inputs: Floats) -> Floats:
    """A row for each input. They go in one at a time, because many graphs fix the batch size."""
    try:
        with _runners(path, (1, *inputs.shape[1:])).borrow() as runner:
            return np.stack([runner(one[None]).ravel() for one in inputs])
    except Exception as error:  # the run times' errors share no other base
        raise ModelError(
            f"cannot run {path} as models.toml describes it: {_reason(error)}"
        ) from error


@cache
def _runners(path: Path, shape: Shape) -> Pool[Runner]:
    return Pool(partial(_load, path, shape))


def _load(path: Path, shape: Shape) -> Runner:
    onnxruntime = _onnxruntime()
    available = onnxruntime.get_available_providers() if onnxruntime else []
    if gpus := [name for name in _GPUS if name in available]:
        try:
            return _on_onnxruntime(path, shape, gpus)
        except Exception as error:
            notify(f"{path.name} runs on the processor, as the GPU failed: {_reason(error)}")
    try:
        return _on_opencv(path, shape)
    except cv2.error as error:
        if onnxruntime is None:
            raise ModelError(f"{_reason(error)}; if that is right, install onnxruntime") from error
        return _on_onnxruntime(path, shape, [])  # it knows more operators


def _on_opencv(path: Path, shape: Shape) -> Runner:
    def runner(inputs: Floats) -> Floats:
        network.setInput(inputs)
        return network.forward()

    with quiet_opencv():
        network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        # OpenCV 5 runs a wrong size without complaint, and tells the right one only here.
        with suppress(cv2.error):
            stated = re.search(r"<Input>.* x (\d+) x (\d+) x (\d+)\]", network.dump())
            if stated and tuple(map(int, stated.groups())) != shape[1:]:
                raise ModelError(f"its input is {'×'.join(stated.groups())}")
        runner(np.zeros(shape, np.float32))
    return runner


def _on_onnxruntime(path: Path, shape: Shape, gpus: list[str]) -> Runner:
    def runner(inputs: Floats) -> Floats:
        return session.run(None, {session.get_inputs()[0].name: inputs})[0]

    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1  # the other cores are decoding
    options.enable_mem_pattern = False  # DirectML cannot use it
    # Its own way to fall back prints on stdout, among our results.
    session = onnxruntime.InferenceSession(
        path.read_bytes(), options, providers=[*gpus, _CPU], enable_fallback=False
    )
    if gpus and session.get_providers() == [_CPU]:
        raise ModelError(f"{gpus[0]} did not start; check its drivers and libraries")
    runner(np.zeros(shape, np.float32))
    return runner


def _onnxruntime() -> Any:
    if find_spec("onnxruntime") is None:
        return None
    # Read at the import, which otherwise writes a device id and reports to its maker.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        import onnxruntime
    except ImportError as error:
        notify(f"onnxruntime is installed, but not used: {_reason(error)}")
        return None
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def _reason(error: Exception) -> str:
    return " ".join(str(getattr(error, "err", None) or error).replace(">", " ").split())
