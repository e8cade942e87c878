import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from tests.evaluation.faces import evaluated, grey, refusal, save
from vfr.demo import PEOPLE
from vfr.evaluation import load_dataset

LIST = "file,label,role\nclips/a.mp4,Zoë,gallery\nclips/b.mp4,Zoë,probe\nclips/c.mp4,,stranger\n"


@pytest.fixture
def listing(tmp_path):
    (tmp_path / "clips").mkdir()
    for name in "abc":
        (tmp_path / "clips" / f"{name}.mp4").touch()
    return tmp_path / "list.csv"


@pytest.mark.parametrize(
    "data",
    [
        LIST.encode(),
        LIST.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"),
        LIST.replace(",", "\t").encode(),
        LIST.replace("\n", "\r").replace("/", "\\").encode(),
        LIST.replace(",", " , ").encode(),
        f"sep=,\nMy study, 2026\n,,\n{LIST}\n,,\n".encode(),
        "Split,Notes,File name,Person\nTrain,x,clips/a.mp4,Zoë\nTEST,,clips/b.mp4,Zoë\n"
        "Strangers,,clips/c.mp4".encode(),
    ],
)
def test_a_list_as_spreadsheets_save_it(listing, data):
    listing.write_bytes(data)
    items = [(item.content.name, item.label, item.role) for item in load_dataset(listing).items]
    assert items == [
        ("a.mp4", "Zoë", "gallery"),
        ("b.mp4", "Zoë", "probe"),
        ("c.mp4", "", "stranger"),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LIST.replace("b.mp4", "z.mp4"), "line 3: expected a file"),
        (LIST.replace("probe", "val"), "line 3: expected the role"),
        (LIST.replace("Zoë,probe", ",probe"), "line 3: expected a label"),
        (LIST.replace("b.mp4", "a.mp4"), "line 3: expected one label and role a file"),
        (LIST.partition("\n")[2], "header file,label,role; found 'clips/a.mp4"),
        ("label,file\n#1 fan,clips/z.mp4\n", "line 2: expected a file"),
        ("file,label\n", "found none"),
        ("", "found no text"),
    ],
)
def test_a_bad_list_names_the_line(listing, text, message):
    listing.write_text(text, "utf-8")
    assert message in refusal(listing)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for_and_never_guessed(listing, encoding):
    listing.write_text(LIST, encoding)
    assert "--encoding" in refusal(listing)
    assert load_dataset(listing, encoding=encoding).items[0].label == "Zoë"
    assert "no text encoding" in refusal(listing, "--encoding", "latin-99", code=2)


@pytest.mark.parametrize(
    "text",
    [
        "label,file\n# a note\n#1 fan,#2.mp4\n",
        "file,label\n# a note, and more\n#clips/a.mp4,left out\n#2.mp4,#1 fan\n",
        "#,file,label\n#7,#2.mp4,#1 fan\n",
    ],
)
def test_only_a_row_without_a_file_is_a_comment(listing, text):
    listing.with_name("#2.mp4").touch()
    listing.write_text(text, "utf-8")
    assert [(item.name, item.label) for item in load_dataset(listing).items] == [
        ("#2.mp4", "#1 fan")
    ]


def test_a_stranger_cannot_be_enrolled(listing):
    listing.write_text(LIST.replace(",,", ",Zoë,"), "utf-8")
    assert "Zoë cannot be a stranger" in refusal(listing, code=2)


def test_rows_of_one_set_are_one_clip(tmp_path):
    np.savez(
        tmp_path / "f.npz",
        X=np.arange(10.0).reshape(5, 2),
        y=["a", "a", "a", "b", "b"],
        sets=[1, 2, 1, 1, 1],
        roles=["train", "test", "train", "train", "train"],
    )
    items = load_dataset(tmp_path / "f.npz").items
    assert [(item.name, item.role, item.content[:, 0].tolist()) for item in items] == [
        ("a/1", "gallery", [0, 4]),
        ("a/2", "probe", [2]),
        ("b/1", "gallery", [6, 8]),
    ]


@pytest.mark.parametrize("labels", [[[1.0], [1.0], [2.0]], np.array(["1", "1", "2"], object)])
@pytest.mark.parametrize("form", [np.asarray, np.transpose, csc_array])
def test_matlab_features_in_their_usual_forms(tmp_path, labels, form):
    rows = np.arange(12.0).reshape(3, 4)
    savemat(tmp_path / "f.mat", {"fea": form(rows), "gnd": labels})
    items = load_dataset(tmp_path / "f.mat").items
    assert [item.label for item in items] == ["1", "1", "2"]
    assert (np.concatenate([item.content for item in items]) == rows).all()


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"fea": np.ones((3, 4))}, "found fea (3×4)"),
        ({"fea": np.ones((3, 4)), "gnd": [1, 2]}, "found fea (3×4), gnd (2)"),
        ({"fea": [[np.nan]], "gnd": [1]}, "NaN"),
        ({"fea": [["a"]], "gnd": [1]}, "real numbers"),
        ({"fea": np.array([[{}]]), "gnd": [1]}, "cannot be read"),
    ],
)
def test_bad_features_are_one_line(tmp_path, arrays, message):
    np.savez(tmp_path / "f.npz", **arrays)
    assert message in refusal(tmp_path / "f.npz")


def test_wrong_paths_are_one_line(tmp_path):
    assert "no such file" in refusal(tmp_path / "absent")
    assert "found nothing" in refusal(tmp_path)
    (tmp_path / "f.mat").write_bytes(b"MATLAB 7.3".ljust(124) + b"\0\2IM")
    assert "-v7" in refusal(tmp_path / "f.mat")


def test_cropped_faces_need_no_detector(tmp_path):
    for person, number in np.ndindex(4, 4):
        part = "strangers" if person == 3 else "gallery" if number < 3 else "probes"
        save(tmp_path / part / f"s{person}" / f"{number}.pgm", grey(PEOPLE[person], number + 1))
    words = tmp_path / "gallery", tmp_path / "probes", "--strangers", tmp_path / "strangers"
    rows = evaluated(*words, "--cropped", "--scorer", "knn", "--block", 20)["rows"]
    clean, hidden = rows["all", "knn"], rows["block 20", "knn"]
    assert (clean["right"], clean["probes"], clean["strangers"]) == (3, 3, 4)
    assert hidden["right"] == 1  # all three probes are the same black square
    assert "--cropped" in refusal(*words, "--block", 4, code=2)
    assert "landmarks" in refusal(*words, "--cropped", "--recipe", "neural", code=2)
