"""Run an ONNX network: on OpenCV, or on a GPU or OpenVINO if one of those is installed."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from pathlib import Path

import cv2
import numpy as np

from vfr.errors import OUT_OF_MEMORY, ModelError, is_out_of_memory, notify
from vfr.networks import gpu, ort, vino
from vfr.opencv import Pool, quiet_opencv
from vfr.records import Floats, Image

Shape = tuple[int, ...]
Runner = Callable[[Floats], Sequence[Floats]]  # from one input to its outputs

# For fewer pixels, sending a picture to a GPU would take about as long as working on it here.
_WORTH_A_GPU = 200 * 200
# Compiling for one shape takes some tenths of a second. A shape earns that once it has cost so many
# seconds, so that neither a short job nor photos of many sizes pay for what they would not use.
_WORTH_COMPILING = 1.0
_SHAPES_KEPT = 12


def run(path: Path, inputs: Floats) -> Floats:
    """A row for each input. A processor gains nothing from batches, and takes them one by one."""
    with _explained(path):
        if batches := gpu.network(path, inputs.shape[1:]):
            return np.stack([outputs[0] for outputs in batches(inputs)])
        shape = (1, *inputs.shape[1:])
        runner = _for_shape(path, shape, _runners(path, shape))
        return np.stack([runner(one[None])[0].ravel() for one in inputs])


def run_on_picture(path: Path, image: Image, names: tuple[str, ...]) -> dict[str, Floats]:
    """For a network that takes any size. `names` are of its outputs, in the file's order."""
    blob = np.array([cv2.split(image)])  # a run time makes floats of it sooner than NumPy does
    with _explained(path):
        is_large = blob[0, 0].size >= _WORTH_A_GPU
        if is_large and (batches := gpu.network(path, (3, 64, 64), any_size=True)):
            return dict(zip(names, batches(blob)[0], strict=True))
        runner = _for_shape(path, blob.shape, _runners(path, (1, 3, 64, 64), names))
        return dict(zip(names, runner(blob), strict=True))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the run times' errors share no other base
        if is_out_of_memory(error):
            raise MemoryError(OUT_OF_MEMORY) from error
        raise ModelError(
            f"cannot run {path} as models.toml describes it: {ort.reason(error)}"
        ) from error


class _ForShape:
    """Runs inputs of one shape in the usual way, until they have earned OpenVINO."""

    def __init__(self, path: Path, shape: Shape, usual: Pool[Runner]) -> None:
        self._path, self._usual, self._spent = path, usual, 0.0
        self._compiled = Pool[Runner](partial(vino.compiled, path, shape))
        self._can_compile = vino.is_installed()

    def __call__(self, inputs: Floats) -> Sequence[Floats]:
        if self._can_compile and self._spent > _WORTH_COMPILING:
            try:
                with self._compiled.borrow() as runner:
                    return runner(inputs)
            except (ImportError, RuntimeError) as error:
                self._can_compile = False
                notify(f"{self._path.name} runs without OpenVINO: {ort.reason(error)}")
        with self._usual.borrow() as runner:
            # Not the thread's own time: that is a system call, made while others wait for the GIL.
            start, outputs = time.perf_counter(), runner(inputs)
        self._spent += time.perf_counter() - start
        return outputs


_for_shape = lru_cache(_SHAPES_KEPT)(_ForShape)


@cache
def _runners(path: Path, shape: Shape, names: tuple[str, ...] = ()) -> Pool[Runner]:
    return Pool(partial(_load, path, shape, names))


def _load(path: Path, shape: Shape, names: tuple[str, ...]) -> Runner:
    try:
        return _on_opencv(path, shape, names)
    except cv2.error as error:
        # onnxruntime would keep to the one size that the file states.
        if is_out_of_memory(error) or names:
            raise
        if ort.library() is None:
            advice = "if that is right, install onnxruntime"
            raise ModelError(f"{ort.reason(error)}; {advice}") from error
    return ort.session(path.read_bytes(), {ort.CPU: {}})  # it knows more operators


def _on_opencv(path: Path, shape: Shape, names: tuple[str, ...] = ()) -> Runner:
    def runner(inputs: Floats) -> Sequence[Floats]:
        network.setInput(inputs)
        return network.forward(names) if names else [network.forward()]

    with quiet_opencv():
        network = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        # OpenCV 5 runs a wrong size without complaint, and tells the right one only here.
        with suppress(cv2.error):
            stated = re.search(r"<Input>.* x (\d+) x (\d+) x (\d+)\]", network.dump())
            if stated and not names and tuple(map(int, stated.groups())) != shape[1:]:
                raise ModelError(f"its input is {'×'.join(stated.groups())}")
        runner(np.zeros(shape, np.float32))
    return runner
