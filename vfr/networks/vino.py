"""OpenVINO, if it is installed, with no way to report to its maker."""

import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from vfr.records import Floats

_SETTINGS = {
    "INFERENCE_PRECISION_HINT": "f32",  # its default rounds, and could change a close decision
    "INFERENCE_NUM_THREADS": 1,  # the other cores are decoding
    "ENABLE_CPU_PINNING": False,
}


@cache
def is_installed() -> bool:
    return find_spec("openvino") is not None


def compiled(path: Path, shape: tuple[int, ...]) -> Callable[[Floats], list[Floats]]:
    """For inputs of one shape, which is nearly twice as fast as for any."""
    model = _core().read_model(path.read_bytes())
    model.reshape(list(shape))
    request = _core().compile_model(model, "CPU", _SETTINGS).create_infer_request()
    taken, given = request.get_input_tensor().data, [each.data for each in request.output_tensors]

    def runner(inputs: Floats) -> list[Floats]:
        # Wrapping new arrays as tensors would add a quarter to the time of a small picture.
        taken[:] = inputs
        request.infer(share_outputs=True)
        return [each.copy() for each in given]

    return runner


@cache
def _core() -> Any:
    # Importing OpenVINO sends an event through this package, unless it cannot be imported.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    return openvino.Core()
