"""All that the benchmark runs on. Each is made once, and kept in the working folder."""

import compileall
import io
import shutil
import subprocess
import tarfile
from collections.abc import Callable
from pathlib import Path

import vfr
from timing.archives import add_strangers
from timing.galleries import enlarged
from timing.process import command
from timing.videos import Videos
from vfr.demo import make_clips

RECIPES = "classic", "neural"
_RELEASE, _ROOT = "170639e", Path(__file__).parents[2]


class Inputs:
    def __init__(self, data: Path, edited: Path, models: Path, work: Path) -> None:
        self.work, self.models, videos = work, models, Videos(data, work)
        self.clips = {each.parent.name: each for each in sorted(edited.glob("*/clip.mp4"))}
        self.edited = {name: videos.looped(clip, 240) for name, clip in self.clips.items()}
        self.grainy = videos.looped(self.clips["friends_a"], 240, grain=True)
        self.large = videos.get("talker", "1080p", 600)
        self.crowd, self.short = videos.crowd, videos.get("clean", "480p", 3)
        self.easy, self.long = (videos.get("clean", "480p", each) for each in (60, 600))
        self.photo = min((data / "images/lfw/probe").glob("*/*"))
        self.people = self._made("people", lambda path: _gather(data, path))
        self.release = self._made("release", _unpack_release)
        # As after `pip install`.
        for tree in (_ROOT, self.release):
            compileall.compile_dir(tree / "vfr", quiet=1)
        self.galleries = {recipe: self._gallery(recipe, recipe) for recipe in RECIPES}
        self.old_gallery = self._gallery("release", "neural", self.release)
        self.casts = self._made("casts.vfr", lambda path: self._casts(edited, path))
        self.many = self._made("many.vfr", lambda p: enlarged(self.galleries["neural"], p, 10_000))
        self.archive = self._made("archive", self._archive)

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self.work / name).exists():
            make(draft := path.with_name(f"draft-{name}"))
            draft.rename(path)
        return path

    def _gallery(self, name: str, recipe: str, tree: Path | None = None) -> Path:
        words = "enroll", self.people, "--recipe", recipe, "--models", self.models, "--gallery"
        return self._made(f"{name}.vfr", lambda path: command(*words, path, tree=tree))

    def _casts(self, edited: Path, path: Path) -> None:
        for people in sorted(edited.glob("*/people")):
            vfr.enroll(people, path, models=self.models)

    def _archive(self, folder: Path) -> None:
        """100,000 tracks in 5,000 groups, of which 100 are confirmed."""
        videos, probes = make_clips(self.work / "demo")
        index = vfr.Index(folder / "index.vfrx", folder / "gallery.vfr", self.models)
        vfr.enroll(videos, index.gallery)
        index.add([videos, *probes])
        add_strangers(index, 100_000, 5000)
        people = index.gallery.people()
        for number, group in enumerate(index.unknowns(100)):
            index.confirm(people[number % len(people)].name, group.id)


def _gather(data: Path, folder: Path) -> None:
    """25 people, with a clip of 1 to 3 s each."""
    folder.mkdir()
    talkers = [min(each.iterdir()) for each in sorted((data / "video/grid").iterdir())]
    for clip in talkers + sorted((data / "video/chokepoint_walk").glob("*/near.mp4"))[:15]:
        shutil.copyfile(clip, folder / f"{clip.parent.name}{clip.suffix}")


def _unpack_release(folder: Path) -> None:
    packed = subprocess.check_output(["git", "-C", _ROOT, "archive", _RELEASE, "vfr"])
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder)
