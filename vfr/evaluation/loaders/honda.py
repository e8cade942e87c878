"""Honda/UCSD (Lee, Ho, Yang and Kriegman, 2003): 20 training and 39 test videos."""

from pathlib import Path

from vfr.evaluation.data import Dataset, Item, Role
from vfr.evaluation.loaders.arrays import read_cells
from vfr.evaluation.loaders.layout import LayoutError, folders_in, listed
from vfr.evaluation.published import PAPER_SCORERS
from vfr.media import media_files
from vfr.wording import some

# Each person's number of test videos in the standard split.
TEST_VIDEOS = {
    **{"behzad": 2, "chia": 2, "danny": 2, "fuji": 1, "harsh": 4, "hector": 1, "hide": 1},
    **{"james": 2, "jeff": 3, "joey": 2, "leekc": 3, "louis": 2, "miho": 2, "ming": 4},
    **{"mushiake": 2, "rakesh": 2, "saito": 1, "victor": 2, "wei": 0, "yokoyama": 1},
}
# The name, person and role of each video, in the order of the cells of honda_heq.mat.
STANDARD: list[tuple[str, str, Role]] = [
    (f"{person}{number or ''}", person, "probe" if number else "gallery")
    for person, tests in TEST_VIDEOS.items()
    for number in (*range(1, tests + 1), 0)
]
_EXPECTED = "Training/videos/NAME/NAME.avi and Testing/videos/NAME/NAME1.avi, or honda_heq.mat"


def load_honda(path: Path) -> Dataset:
    items, notes = _from_folders(path) if path.is_dir() else (_from_cells(path), ())
    return Dataset(
        "Honda/UCSD",
        items,
        column_major=True,
        notes=notes,
        frames=(50, 100),
        recipe="paper-honda",
        scorers=PAPER_SCORERS,
    )


def _from_cells(path: Path) -> list[Item]:
    cells = read_cells(path, "ImgData{59}", lambda shape: sorted(shape) == [1, len(STANDARD)])
    if any(cell is None for cell in cells.flat):
        raise LayoutError(path, "frames in every cell", "an empty one")
    pairs = zip(STANDARD, cells.flat, strict=True)
    return [Item(name, person, cell, role) for (name, person, role), cell in pairs]


def _from_folders(root: Path) -> tuple[list[Item], tuple[str, ...]]:
    found: dict[tuple[str, str, Role], Path] = {}
    parts: dict[str, Role] = {"training": "gallery", "testing": "probe"}
    for part, role in parts.items():
        top = folders_in(root).get(part)
        people = folders_in(folders_in(top).get("videos", top)) if top else {}
        videos = {
            (video.stem.casefold(), person, role): video
            for person, folder in people.items()
            for video in media_files(folder)
        }
        if not videos:
            raise LayoutError(root, _EXPECTED, listed(root))
        found |= videos
    notes = []
    if missing := [key[0] for key in STANDARD if key not in found]:
        notes.append(f"This is not the standard 20/39 split: it lacks {some(missing)}.")
    else:
        found = {key: found[key] for key in STANDARD}
    items = [Item(str(video), person, video, role) for (_, person, role), video in found.items()]
    return items, tuple(notes)
