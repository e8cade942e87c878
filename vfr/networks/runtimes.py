"""Run an ONNX network: on OpenCV, or on a GPU if an onnxruntime for one is installed."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np

from vfr.errors import OUT_OF_MEMORY, ModelError, is_out_of_memory
from vfr.networks import gpu, ort
from vfr.opencv import Pool, quiet_opencv
from vfr.records import Floats

Shape = tuple[int, ...]
Runner = Callable[[Floats], Floats]


def run(path: Path, inputs: Floats) -> Floats:
    """A row for each input. A processor gains nothing from batches, and takes them one by one."""
    try:
        if batches := gpu.network(path, inputs.shape[1:]):
            return np.stack([outputs[0] for outputs in batches(inputs)])
        with _runners(path, (1, *inputs.shape[1:])).borrow() as runner:
            return np.stack([runner(one[None]).ravel() for one in inputs])
    except Exception as error:  # the run times' errors share no other base
        if is_out_of_memory(error):
            raise MemoryError(OUT_OF_MEMORY) from error
        raise ModelError(
            f"cannot run {path} as models.toml describes it: {ort.reason(error)}"
        ) from error


@cache
def _runners(path: Path, shape: Shape) -> Pool[Runner]:
    return Pool(partial(_load, path, shape))


def _load(path: Path, shape: Shape) -> Runner:
    try:
        return _on_opencv(path, shape)
    except cv2.error as error:
        if is_out_of_memory(error):
            raise
        if ort.library() is None:
            advice = "if that is right, install onnxruntime"
            raise ModelError(f"{ort.reason(error)}; {advice}") from error
    session = ort.session(path.read_bytes(), {ort.CPU: {}})  # it knows more operators
    return lambda inputs: session(inputs)[0]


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
