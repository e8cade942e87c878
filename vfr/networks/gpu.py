"""Run a network on a GPU, in batches made of whatever all threads are waiting for."""

import threading
from collections import deque
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from vfr.errors import notify
from vfr.networks import ort
from vfr.records import Floats

_PROVIDERS: dict[str, dict[str, str]] = {
    # By default it tries every algorithm for each new size, and rounds to ten bits.
    "CUDAExecutionProvider": {"cudnn_conv_algo_search": "HEURISTIC", "use_tf32": "0"},
    "MIGraphXExecutionProvider": {},
    "DmlExecutionProvider": {},
}
# These compile a network anew whenever the shape of its input changes.
_OF_ONE_SHAPE = {"MIGraphXExecutionProvider"}
_LARGEST_BATCH = 64
_loading = threading.Lock()
# One for all networks: DirectML crashes if two sessions are at work at once.
_turn = threading.Lock()


class Batches:
    """While one batch runs the next gathers, so nobody waits for a batch to fill."""

    def __init__(self, session: ort.Session, largest: int) -> None:
        self._session, self._largest = session, largest
        self._waiting: deque[tuple[Floats, Future[list[Floats]]]] = deque()

    def __call__(self, inputs: Floats) -> list[list[Floats]]:
        """For each input, the network's outputs, flattened."""
        jobs = [(one, Future[list[Floats]]()) for one in inputs]
        self._waiting.extend(jobs)
        with _turn:
            while not all(answer.done() for _, answer in jobs):
                self._run_next()
        return [answer.result() for _, answer in jobs]

    def _run_next(self) -> None:
        jobs = [self._waiting.popleft() for _ in range(min(len(self._waiting), self._largest))]
        try:
            outputs = self._session(np.stack([one for one, _ in jobs], dtype=np.float32))
            rows = [each.reshape(len(jobs), -1) for each in outputs]
        except BaseException as error:  # Ctrl-C too, or the others would wait for ever
            for _, answer in jobs:
                answer.set_exception(error)
            raise
        for at, (_, answer) in enumerate(jobs):
            answer.set_result([each[at] for each in rows])


def network(path: Path, shape: tuple[int, ...], *, any_size: bool = False) -> Batches | None:
    """None without a GPU. It takes inputs of `shape` or, one by one, pictures of `any_size`."""
    with _loading:
        return _network(path, shape, any_size)


@cache
def _network(path: Path, shape: tuple[int, ...], any_size: bool) -> Batches | None:
    available = library.get_available_providers() if (library := ort.library()) else []
    if not (providers := {name: own for name, own in _PROVIDERS.items() if name in available}):
        return None
    if any_size and _OF_ONE_SHAPE & providers.keys():
        return None
    with _turn:
        return _started(path, shape, any_size, providers)


def _started(
    path: Path, shape: tuple[int, ...], any_size: bool, providers: dict[str, dict[str, str]]
) -> Batches | None:
    try:
        session = ort.session(_freed(path, (2, 3) if any_size else (0,)), providers)
        pair = np.random.default_rng(0).random((2, *shape), np.float32)
        singly = np.concatenate([session(one[None])[0] for one in pair])
    except Exception as error:  # its errors share no other base
        notify(f"{path.name} runs on the processor, as the GPU failed: {ort.reason(error)}")
        return None
    if any_size or _OF_ONE_SHAPE & providers.keys():
        return Batches(session, 1)
    # A graph may have a batch of one written into its layers, too.
    with suppress(Exception):
        if np.abs(session(pair)[0] - singly).max() < 1e-3 * np.abs(singly).max():
            return Batches(session, _LARGEST_BATCH)
    return Batches(session, 1)


def _freed(path: Path, axes: tuple[int, ...]) -> bytes:
    """The model, with any length allowed on those axes of its input."""
    import onnx

    model = onnx.load_from_string(path.read_bytes())
    graph = model.graph
    # Old files list weights as inputs, which keeps them from being folded into their layers.
    weights = {each.name for each in graph.initializer}
    for each in [each for each in graph.input if each.name in weights]:
        graph.input.remove(each)
    model.ir_version = max(model.ir_version, 4)
    for axis in axes:
        graph.input[0].type.tensor_type.shape.dim[axis].dim_param = f"axis{axis}"
    del graph.value_info[:]
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    return bytes(model.SerializeToString())
