from functools import cache

import pytest

from tests.clips import VIDEOS, moving_pictures


@pytest.fixture(scope="session")
def pictures():
    return moving_pictures(100)


@pytest.fixture(scope="session")
def video(tmp_path_factory, pictures):
    """The path of a named variant of `pictures`, made once. Copy it before changing it."""
    folder = tmp_path_factory.mktemp("videos")
    return cache(lambda name: VIDEOS[name](folder / name, pictures))
