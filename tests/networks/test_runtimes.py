"""Networks give the same numbers on either run time, and neither tells anybody."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from tests.faces import write_people
from tests.networks.test_networks import write_embedder
from tests.shared import ARCFACE, MODELS, needs_shared
from vfr.errors import ModelError, VfrWarning
from vfr.evaluation import cache
from vfr.networks import ort, runtimes

FACES = np.random.default_rng(0).random((2, 3, 112, 112), np.float32)


@needs_shared
@pytest.mark.parametrize(
    ("path", "size"), [(ARCFACE / "mobilefacenet.onnx", 112), (MODELS / "dlib_resnet_v1.onnx", 150)]
)
def test_opencv_gives_onnxruntimes_numbers_in_any_number_of_threads(path, size):
    if ort.library() is None:
        pytest.skip("needs onnxruntime")
    faces = np.random.default_rng(0).random((8, 1, 3, size, size), np.float32)
    oracle = ort.session(path.read_bytes(), {ort.CPU: {}})
    with ThreadPoolExecutor(4) as pool:
        ours = list(pool.map(lambda face: runtimes.run(path, face), faces))
    np.testing.assert_allclose(ours, [oracle(face)[0] for face in faces], atol=1e-4)


def test_a_gpu_that_fails_is_a_warning_and_not_a_line_of_results(tmp_path, monkeypatch, capfd):
    if (real := ort.library()) is None:
        pytest.skip("needs onnxruntime")
    claims = {"get_available_providers": lambda: ["CUDAExecutionProvider"]}
    monkeypatch.setattr(ort, "library", lambda: SimpleNamespace(**vars(real) | claims))
    write_embedder(tmp_path / "a.onnx")
    with pytest.warns(UserWarning) as caught:
        assert runtimes.run(tmp_path / "a.onnx", FACES).shape == (2, 128)
    assert any(each.category is VfrWarning and "GPU" in str(each.message) for each in caught)
    assert capfd.readouterr().out == ""


# What onnxruntime-gpu does where it has CUDA's wheels and no driver.
WITHOUT_A_DRIVER = """
import os
level, is_loaded = 2, False
def disable_telemetry_events(): pass
def get_available_providers(): return ["CUDAExecutionProvider", "CPUExecutionProvider"]
def set_default_logger_severity(new): globals().update(level=new)
def preload_dlls():
    globals().update(is_loaded=True)
    print("Failed to load a library")
class SessionOptions: pass
def InferenceSession(*_, **__):
    if level <= 3:
        os.write(2, b"[E:onnxruntime:Default] Failed to load a library")
    raise RuntimeError("no driver" if is_loaded else "no CUDA")
"""


def test_cuda_is_loaded_from_its_wheels_and_a_failure_is_one_line(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(WITHOUT_A_DRIVER)
    write_embedder(tmp_path / "a.onnx")
    script = """
import pathlib, numpy
from vfr.cli.process import reporting
from vfr.networks.runtimes import run
with reporting():
    print(run(pathlib.Path("a.onnx"), numpy.zeros((1, 3, 112, 112), "f")).shape)
"""
    words = sys.executable, "-c", script
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
    note = "Note: a.onnx runs on the processor, as the GPU failed: no driver\n"
    assert (done.stdout, done.stderr) == ("(1, 128)\n", note)


def test_a_wrong_size_is_refused_without_onnxruntime(tmp_path, monkeypatch):
    monkeypatch.setattr(ort, "library", lambda: None)
    write_embedder(tmp_path / "a.onnx")
    with pytest.raises(ModelError, match="describes it"):
        runtimes.run(tmp_path / "a.onnx", FACES[..., :96, :96])


def test_a_record_of_versions_lists_what_is_installed(monkeypatch):
    monkeypatch.setattr(cache, "LIBRARIES", ("numpy", "onnxruntime-for-nobody"))
    assert cache.versions.__wrapped__() == {"numpy": np.__version__}


@pytest.mark.slow
@needs_shared
def test_a_neural_run_leaves_no_file_and_opens_no_connection(tmp_path):
    isolated = ["unshare", "--map-root-user", "--net", "strace", "-f", "-qq", "-o", "calls"]
    isolated += ["--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    if not shutil.which("unshare") or subprocess.call([*isolated, "true"], cwd=tmp_path):
        pytest.skip("needs strace and network namespaces")
    write_people(tmp_path / "people", {"ann": 5, "bo": 6})
    (home := tmp_path / "home").mkdir()
    # The index is made by worker processes.
    line = 'for job in enroll identify index; do "$0" -m vfr $job people || exit; done'
    environment = {"PATH": os.environ["PATH"], "HOME": home, "VFR_MODELS": ARCFACE.absolute()}
    done = subprocess.run(
        [*isolated, "sh", "-c", line, sys.executable],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "recipe neural" in done.stdout and "a.png: ann" in done.stdout
    assert list(home.iterdir()) == []
    assert "AF_INET" not in (tmp_path / "calls").read_text()
