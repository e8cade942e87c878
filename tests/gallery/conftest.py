import shutil

import pytest

import vfr
from tests.faces import write_people


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """Photos of three people, a gallery of them that is quick to refit, and more photos."""
    folder = tmp_path_factory.mktemp("small")
    write_people(folder / "people", {"Ann Zoë": 5, "bo": 6, "cy": 22})
    write_people(folder / "more", {"di": 10, "ed": 11}, photos=(1,))
    vfr.enroll(folder / "people", folder / "g.vfr", recipe="classic", settings={"variants": 2})
    return folder


@pytest.fixture
def gallery(small, tmp_path):
    return vfr.Gallery(shutil.copy(small / "g.vfr", tmp_path))
