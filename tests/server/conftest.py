import shutil
import time

import httpx
import pytest

import vfr
from tests.archive.conftest import studio  # noqa: F401
from vfr.server import Server


@pytest.fixture
def folder(studio, tmp_path, monkeypatch):  # noqa: F811
    """The working folder, with a copy of the studio's index and gallery."""
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    for name in ("index.vfrx", "gallery.vfr"):
        shutil.copy(studio / name, name)
    return folder


@pytest.fixture
def server(folder):
    with Server(vfr.Session()) as own:
        yield own


@pytest.fixture
def api(server):
    with client_of(server.origin, server.token) as client:
        yield client


def client_of(origin, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.Client(base_url=f"{origin}/api", headers=headers, timeout=120, trust_env=False)


def finished(api):
    while (state := api.get("/indexing").json())["state"] == "running":
        time.sleep(0.05)
    return state
