import pytest

from tests.matching.made import JUNK


@pytest.fixture
def made_up_junk(monkeypatch):
    monkeypatch.setattr("vfr.matching.likelihood.junk_of", lambda _: JUNK)
