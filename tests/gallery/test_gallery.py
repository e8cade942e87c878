import shutil

import numpy as np
import pytest

import vfr
from tests.clips import write_photo
from tests.faces import portrait, write_people
from vfr.demo import PEOPLE
from vfr.errors import MediaError, NotFoundError, StoreError
from vfr.gallery import derived


def test_the_same_content_twice_adds_nothing(gallery, small, tmp_path):
    before = gallery.path.read_bytes()
    copy = shutil.copy(small / "people" / "bo" / "a.png", tmp_path / "copy.png")
    assert [each.status for each in gallery.enroll(copy, name="bo")] == ["known"]
    (clash,) = gallery.enroll(copy, name="cy")
    assert (clash.status, "as bo" in clash.message) == ("error", True)
    assert gallery.path.read_bytes() == before


def test_a_file_replaced_under_its_name_is_new(gallery, tmp_path):
    for photo in (5, 7):
        path = write_photo(tmp_path / "bo.png", portrait(6, photo))
        assert gallery.enroll(path)[0].status == "added"
    assert len(gallery.faces("bo")) == 4


def test_composed_and_decomposed_names_are_one_person(gallery, tmp_path):
    gallery.enroll(write_people(tmp_path / "new", {"Ann Zoe\u0308": 5}, photos=(5,)))
    assert [(each.name, each.faces) for each in gallery.people()] == [
        ("Ann Zoë", 3),
        ("bo", 2),
        ("cy", 2),
    ]


def test_renaming_onto_somebody_needs_merge(gallery):
    with pytest.raises(StoreError, match="`merge`"):
        gallery.rename("bo", "cy")
    gallery.rename("bo", "cy", merge=True)
    assert [(each.name, each.faces) for each in gallery.people()] == [("Ann Zoë", 2), ("cy", 4)]


def test_an_emptied_gallery_says_so_and_fills_again(gallery, small):
    for person in gallery.people():
        gallery.remove(person.name)
    with pytest.raises(StoreError, match="nobody is enrolled"):
        gallery.fitted()
    gallery.enroll(small / "more")
    assert gallery.fitted().matcher.names == ["di", "ed"]


def test_rebuilding_gives_the_same_answers(gallery, small):
    probe = small / "more" / "di" / "a.png"
    before = vfr.identify(probe, gallery)
    gallery.rebuild()
    assert vfr.identify(probe, gallery) == before


def test_python_is_silent_and_raises_for_an_unreadable_probe(gallery, small, capfd):
    gallery.enroll(small / "more")
    with pytest.raises(MediaError, match=r"missing\.avi"):
        vfr.identify(small / "missing.avi", gallery)
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_a_large_gallery_fits_only_newcomers_and_shortlists(tmp_path, monkeypatch):
    monkeypatch.setattr(derived, "_SMALL", 8)
    monkeypatch.setattr("vfr.matching.templates._COHORT", 4)
    monkeypatch.setattr("vfr.matching.matcher._SHORTLIST", 3)
    gallery = vfr.Gallery(tmp_path / "g.vfr")
    gallery.enroll(
        write_people(tmp_path / "first", {f"p{n}": n for n in PEOPLE[:9]}), recipe="classic"
    )
    stale = gallery.fitted().matcher
    gallery.enroll(write_people(tmp_path / "later", {"p35": 35}))
    np.testing.assert_array_equal(
        *(each.scoring.model_of(0).local.within for each in (stale, gallery.fitted().matcher))
    )
    probes = [write_photo(tmp_path / f"{n}.png", portrait(n, 3)) for n in (5, 35, 34)]
    assert [each.name for each in vfr.identify_all(probes, gallery)] == ["p5", "p35", None]

    results = vfr.identify_all(probes, gallery)
    gallery.remove("p5")
    assert [each.name for each in results] == [None, "p35", None]


def test_naming_the_recipe_brings_its_defaults_back(gallery):
    assert gallery.rebuild(scorer="cosine").name_of("scorer") == "cosine"
    assert gallery.rebuild().name_of("scorer") == "cosine"
    assert gallery.rebuild("classic").name_of("scorer") == "hplda"


def test_a_name_stored_with_a_no_break_space_is_the_name_as_typed(gallery, small):
    with gallery._writing() as tables:
        tables.rename(tables.people()["bo"], "Bo\xa0Li")
    statuses = gallery.enroll([small / "people/bo/a.png", small / "more/di"], name="Bo Li")
    assert [each.status for each in statuses] == ["known", "added"]
    assert len(gallery.faces("Bo Li")) == 3
    with pytest.raises(StoreError, match="already enrolled"):
        gallery.rename("cy", "Bo Li")


@pytest.mark.parametrize("typed", ["ann zoë", "Ann Zoe", "zoe", "Anne_Zoë"])
def test_a_near_miss_of_a_name_suggests_it(gallery, typed):
    with pytest.raises(NotFoundError, match=r"did you mean Ann Zoë\?"):
        gallery.remove(typed)


def test_a_shortlist_votes_as_the_whole_gallery_does(tmp_path, monkeypatch):
    monkeypatch.setattr("vfr.matching.templates._COHORT", 2)
    people = write_people(tmp_path / "people", {f"p{n}": n for n in PEOPLE[:5]})
    vfr.enroll(people, tmp_path / "g.vfr", recipe="classic", settings={"fusion": "vote"})
    results = vfr.identify_all(sorted(people.glob("*/a.png")), tmp_path / "g.vfr", closed_set=True)
    assert all(each.name == each.source.parent.name for each in results)
