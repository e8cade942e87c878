import hashlib
import unicodedata
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import moving_pictures, write_frames, write_photo, write_sound, write_video
from vfr.errors import MediaError, SettingsError, VfrWarning
from vfr.gallery.folders import find_people
from vfr.media import clean_name, find_probes, fingerprint


def touch(root, names):
    for name in names.split("|"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def people(root, *paths, name=None):
    found = find_people(paths or [root], name)
    return [(person, path.relative_to(root).as_posix()) for person, path in found]


def test_probes_are_found_in_natural_order(tmp_path, pictures):
    touch(tmp_path, "10.mp4|2.MOV|1.jpg|sub/b.mkv|sub/A.avi")
    touch(tmp_path, ".DS_Store|._2.MOV|Thumbs.db|2.srt|2.json|.git/a.png|@eaDir/a.jpg")
    write_frames(tmp_path / "sub/clip", pictures[:12])
    found = [path.relative_to(tmp_path).as_posix() for path in find_probes([tmp_path])]
    assert found == ["1.jpg", "2.MOV", "10.mp4", "sub/A.avi", "sub/b.mkv", "sub/clip"]


def test_every_file_is_read_or_counted_and_only_sidecars_are_silent(tmp_path, pictures):
    write_video(tmp_path / "a.trp", pictures[:3], muxer="mpegts")
    write_video(tmp_path / "b.ogg", pictures[:3], "libvpx")
    write_photo(tmp_path / "c.jpg_original", pictures[0], format="JPEG")
    for name in ("d.dpx", "e.jxl", "f.CR3", "g.sec", "h.zip", "plan.pdf", "a.cpi", "Thumbs.db"):
        (tmp_path / name).write_bytes(bytes(range(256)))
    for name in ("a.xmp", "README", "a.md5", "notes.txt"):
        (tmp_path / name).write_text("words")
    write_sound(tmp_path / "talk.wav", "pcm_s16le")
    with pytest.warns(VfrWarning, match="^2 files not read.*: plan.pdf, talk.wav$"):
        assert "".join(path.stem for path in find_probes([tmp_path])) == "abcdefgh"
    with pytest.warns(VfrWarning, match="^4 files not read"):
        assert "".join(name for name, _ in people(tmp_path)) == "abcdef"


def test_a_stray_file_beside_frames_is_listed_with_them(tmp_path, pictures):
    write_frames(tmp_path, pictures[:12])
    (tmp_path / "x.bin").write_bytes(bytes(99))
    assert find_probes([tmp_path]) == [tmp_path, tmp_path / "x.bin"]


@pytest.mark.parametrize(
    "folder", ["#recycle", "@Recycle", "$Recycle.Bin", "#snapshot", "@__thumb", "RECYCLER"]
)
def test_a_system_folder_is_nobody(tmp_path, folder):
    touch(tmp_path, f"{folder}/bob/a.jpg|@ann/a.jpg|@ann/{folder}/b.jpg")
    assert people(tmp_path) == [("@ann", "@ann/a.jpg")]


@pytest.mark.parametrize(
    "typed", ["Ann\xa0Lee", "Ann  Lee", "\ufeffAnn\u202fLee\u200e", "A\xadnn Lee"]
)
def test_what_nobody_can_see_makes_no_other_name(typed):
    assert clean_name(typed) == "Ann Lee"


def test_what_cannot_be_read_stays_in_the_order_given(tmp_path):
    touch(tmp_path, "none/notes.txt")
    paths = [tmp_path / name for name in ("z.mp4", "none", "x" * 999, "none/notes.txt", "z.mp4")]
    assert find_probes(paths) == paths


def test_link_loops_end_and_do_not_mix_people(tmp_path):
    touch(tmp_path, "alice/a.mp4|bob/b.mp4")
    for link, target in {"alice/up": "..", "alice/self": "self", "here": "."}.items():
        (tmp_path / link).symlink_to(target)
    assert people(tmp_path) == [("alice", "alice/a.mp4"), ("bob", "bob/b.mp4")]
    (tmp_path / "alice/there").symlink_to("../bob")
    (tmp_path / "bob/back").symlink_to("../alice")
    assert [path.name for path in find_probes([tmp_path])] == ["a.mp4", "b.mp4"]


def test_folders_and_files_both_name_people(tmp_path, pictures):
    touch(tmp_path, "alice/anything.avi|alice/deep/clip1.mp4|alice.jpg|Dr. Bob.AVI|04002/a.mp4")
    write_frames(tmp_path / "carol/clip1", pictures[:12], "{:04}.jpg")
    write_frames(tmp_path / "dan", pictures[:12])
    write_frames(tmp_path / "eve", [moving_pictures(1, seed=seed)[0] for seed in (1, 2)])
    assert people(tmp_path) == [
        ("04002", "04002/a.mp4"),
        ("alice", "alice/anything.avi"),
        ("alice", "alice/deep/clip1.mp4"),
        ("alice", "alice.jpg"),
        ("carol", "carol/clip1"),
        ("dan", "dan"),
        ("Dr. Bob", "Dr. Bob.AVI"),
        ("eve", "eve/1.png"),
        ("eve", "eve/2.png"),
    ]


def test_a_file_given_is_named_by_its_stem_even_if_missing(tmp_path):
    assert people(tmp_path, tmp_path / "bob.avi", tmp_path / "bob.avi") == [("bob", "bob.avi")]


@pytest.mark.parametrize(
    "names",
    [
        "clip1.mp4|clip2.mp4",
        "IMG_0001.jpg",
        "1.pgm|2.pgm",
        "alice_1.mp4|alice_2.mp4",
        "alice.mp4|alice (2).mp4",
        "Ann_Lee_0001.jpg|Ann_Lee_0002.jpg",
        "alice-front.jpg|alice-left.jpg",
        "person01_1.mp4|person01_2.mp4",
        "2024-05-01 10.31.07.mov",
        "20240501T103107.mov|20240502T090000.mov",
        "WhatsApp Video 2024-05-01 at 10.31.07.mp4",
        "P1010001.JPG|P1010002.JPG",
        "3F2504E0-4F89-11D3-9A0C-0305E82C3301.jpg",
        "video.mp4",
        "clip1/0001.jpg|clip2/0001.jpg",
    ],
)
def test_one_persons_clips_get_a_hint_and_then_a_name(tmp_path, names):
    touch(tmp_path, names)
    with pytest.raises(SettingsError, match="`name`"):
        find_people([tmp_path])
    if "/" not in names:
        with pytest.raises(SettingsError, match="`name`"):
            find_people(sorted(tmp_path.iterdir()))
    assert sorted(people(tmp_path, name=" Al ")) == sorted(("Al", n) for n in names.split("|"))


@pytest.mark.parametrize(
    "names",
    [
        "person01.mp4|person02.mp4",
        "s1.avi|s2.avi|id07.mp4|id08.mp4",
        "subject_1.jpg|subject_2.jpg",
        "ann lee.mp4|ann li.mp4|cam.mp4",
        "李明.mp4|Зоя.mp4|राम.jpg|रमा.jpg",
        "talkerA.mpg|talkerB.mpg",
    ],
)
def test_different_people_get_no_hint(tmp_path, names):
    found = {person for person, _ in people(touch(tmp_path, names))}
    assert found == {Path(name).stem for name in names.split("|")}


def test_composed_and_decomposed_names_are_one_person(tmp_path):
    touch(tmp_path, "Zo\u00e9.mp4|Zoe\u0301.jpg|Zoe\u0301/a.mp4")
    assert [person for person, _ in people(tmp_path)] == ["Zo\u00e9"] * 3


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (" ", "empty"),
        ("\u200b", "empty"),
        ("a\nb", "control"),
        ("a\x1b[2J", "control"),
        ("a\udcff", "not valid text"),
        ("a" * 201, "longer than 200"),
    ],
)
def test_a_bad_name_is_refused_in_one_printable_line(text, cause):
    with pytest.raises(SettingsError, match=cause) as refusal:
        clean_name(text)
    assert str(refusal.value).isprintable()


@given(st.text(st.characters(categories=["L", "M", "N", "P"]), min_size=1, max_size=30))
def test_cleaning_forgets_the_form_of_accents(text):
    assert clean_name(unicodedata.normalize("NFD", text)) == clean_name(f" {clean_name(text)} ")


def test_a_fingerprint_follows_content_and_not_names(tmp_path, pictures):
    (tmp_path / "a.mp4").write_bytes(b"abc")
    assert fingerprint(tmp_path / "a.mp4") == hashlib.sha256(b"abc").hexdigest()
    first = fingerprint(write_frames(tmp_path / "a", pictures[:11]))
    assert fingerprint(write_frames(tmp_path / "b", pictures[:11], "x{:03}.png")) == first
    assert fingerprint(write_frames(tmp_path / "a", pictures[10::-1])) != first
    with pytest.raises(MediaError, match="no such file"):
        fingerprint(tmp_path / "missing.mp4")
