"""All that the benchmark runs on. Each is made once, and kept in the working folder."""

import compileall
import shutil
from collections.abc import Callable
from pathlib import Path

import vfr
from timing.archives import add_strangers
from timing.galleries import enlarged
from timing.process import command
from timing.videos import Videos
from vfr.demo import make_clips

RECIPES = "classic", "neural"
_ROOT = Path(__file__).parents[2]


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
        compileall.compile_dir(_ROOT / "vfr", quiet=1)  # as after `pip install`
        self.galleries = {recipe: self._gallery(recipe) for recipe in RECIPES}
        self.casts = self._made("casts.vfr", lambda path: self._casts(edited, path))
        self.many = self._made("many.vfr", lambda p: enlarged(self.galleries["neural"], p, 10_000))
        self.archive = self._made("archive", self._archive)

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self.work / name).exists():
            make(draft := path.with_name(f"draft-{name}"))
            draft.rename(path)
        return path

    def _gallery(self, recipe: str) -> Path:
        words = "enroll", self.people, "--recipe", recipe, "--models", self.models, "--gallery"
        return self._made(f"{recipe}.vfr", lambda path: command(*words, path))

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
