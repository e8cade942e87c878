"""All that the benchmark runs on. Each is made when first needed, in the working folder."""

import compileall
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

import vfr
from timing import pictures
from timing.archives import add_corrections, add_strangers
from timing.galleries import enlarged

RECIPES = "classic", "neural"
PEOPLE, TRACKS = 500, 10_000  # of the large gallery and index, at a scale of 1
_ROOT = Path(__file__).parents[2]


class Inputs:
    def __init__(self, data: Path, edited: Path, models: Path, work: Path, scale: int) -> None:
        self.work, self.models, self.scale, self._data = work, models, scale, data
        self.clips = {each.parent.name: each for each in sorted(edited.glob("*/clip.mp4"))}
        self.photo = min((data / "images/lfw/probe").glob("*/*"))
        self.short = min((data / "video/grid").glob("*/*.mpg"))
        compileall.compile_dir(_ROOT / "vfr", quiet=1)  # as after `pip install`

    def looped(self, clip: Path, seconds: int) -> Path:
        seconds *= self.scale
        name = f"{clip.parent.name}-{clip.stem}-{seconds}.mp4"
        return self._made(name, partial(pictures.repeat, clip, seconds))

    def talker(self, size: str, kind: str, seconds: int) -> Path:
        make = partial(pictures.talker, self.short, size, kind == "jumpy")
        return self.looped(self._made(f"{kind}-{size}.mp4", make), seconds)

    def large_photo(self, megapixels: int, suffix: str) -> Path:
        make = partial(pictures.photo, self.clips["friends_a"], megapixels)
        return self._made(f"{megapixels}.{suffix}", make)

    @property
    def people(self) -> Path:
        """Ten, with a clip of 3 s each."""

        def gather(folder: Path) -> None:
            folder.mkdir()
            for talker in (self._data / "video/grid").iterdir():
                shutil.copyfile(min(talker.iterdir()), folder / f"{talker.name}.mpg")

        return self._made("people", gather)

    def gallery(self, recipe: str = "neural") -> Path:
        enroll = partial(vfr.enroll, self.people, recipe=recipe, models=self.models)
        return self._made(f"{recipe}.vfr", enroll)

    @property
    def many(self) -> Path:
        return self._made("many.vfr", lambda to: enlarged(self.gallery(), to, PEOPLE * self.scale))

    @property
    def archive(self) -> Path:
        def make(folder: Path) -> None:
            folder.mkdir()
            gallery = shutil.copy(self.gallery(), folder / "gallery.vfr")
            index = vfr.Index(folder / "index.vfrx", gallery, self.models)
            index.add([self.people, self.photo])
            add_strangers(index, tracks := TRACKS * self.scale, tracks // 20)
            add_corrections(index, tracks // 1000, tracks // 20)

        return self._made("archive", make)

    def _made(self, name: str, make: Callable[[Path], object]) -> Path:
        if not (path := self.work / name).exists():
            make(draft := path.with_name(f"draft-{name}"))
            draft.rename(path)
        return path
