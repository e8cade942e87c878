import numpy as np
import pytest

from vfr.evaluation import context


@pytest.fixture(autouse=True)
def jobs(request, monkeypatch):
    """Run jobs in this process, and list them: starting workers takes longer than most tests."""
    done = []

    def run_here(work, items, **_):
        for item in items:
            result = work(item)
            done.append(item[1])
            yield item, result

    if "with_workers" not in request.fixturenames:
        monkeypatch.setattr(context, "run_jobs", run_here)
    return done


@pytest.fixture
def with_workers():
    """Ask for this to run jobs as a user's are."""


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("VFR_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def features(tmp_path):
    """Twelve people of six rows each, who overlap a little."""
    rng = np.random.default_rng(0)
    labels = np.repeat(np.arange(12), 6)
    rows = rng.standard_normal((12, 16))[labels] + 0.8 * rng.standard_normal((72, 16))
    np.savez(tmp_path / "features.npz", features=rows, labels=labels)
    return tmp_path / "features.npz"
