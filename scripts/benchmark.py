"""Time vfr beside the decoder and the usual per-frame loops, and print Markdown tables.

    python scripts/benchmark.py DATA --models DIR [--face-recognition PYTHON] [--only SECTION...]

DATA holds `video/grid`, `video/chokepoint_walk`, `video/crowd` and `video/noface`. Run it on an
idle machine. The scorers, the archive and evaluation have benchmark scripts of their own.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

from timing import baselines
from timing.galleries import enlarged
from timing.process import command
from timing.videos import Videos

import vfr
from vfr.media import frame_times, open_clip

RECIPES = "classic", "neural"
Rows = Iterator[tuple[object, ...]]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = perf_counter()
        work()
        times.append(perf_counter() - start)
    return median(times)


class Benchmark:
    def __init__(self, data: Path, models: Path, work: Path, peer: Path | None) -> None:
        self.videos, self.models, self.work, self.peer = Videos(data, work), models, work, peer
        self.people = work / "people"
        self.people.mkdir(exist_ok=True)
        talkers = sorted((data / "video" / "grid").iterdir())
        walkers = sorted((data / "video" / "chokepoint_walk").iterdir())[:15]
        for clip in [min(each.iterdir()) for each in talkers] + [
            each / "near.mp4" for each in walkers
        ]:
            shutil.copyfile(clip, self.people / f"{clip.parent.name}{clip.suffix}")
        self.galleries = {recipe: work / f"{recipe}.vfr" for recipe in RECIPES}
        self.enrolments = {}
        for recipe, gallery in self.galleries.items():
            gallery.unlink(missing_ok=True)
            self.enrolments[recipe] = command(
                "enroll", self.people, "--gallery", gallery, "--recipe", recipe, "--models", models
            )

    def identify(self) -> Rows:
        """Whole-process `identify`, in frames a second."""
        yield (
            "Video",
            "Decode alone",
            "Haar loop",
            "classic",
            "Neural loop",
            "face_recognition",
            "neural",
        )
        kinds = [
            ("talker", "480p"),
            ("talker", "1080p"),
            ("clean", "480p"),
            ("handheld", "480p"),
            ("empty", "480p"),
            ("empty", "1080p"),
        ]
        clips = {f"{kind}, {size}": self.videos.get(kind, size, 60) for kind, size in kinds}
        recipe = vfr.Gallery(self.galleries["neural"]).recipe()
        for name, video in (clips | {"crowd": self.videos.crowd}).items():
            frames = len(frame_times(video))
            looped = frames if name == "crowd" else 90
            decode = median(baselines.decode_alone(video) for _ in range(3))
            loops = (
                baselines.haar_loop(video, 25, looped),
                baselines.neural_loop(video, recipe, looped),
            )
            ours = [
                frames / command("identify", video, "--gallery", gallery, repeats=3).seconds
                for gallery in self.galleries.values()
            ]
            cells = [
                f"{rate:.0f} ({rate / decode:.0%}; {rate / loop:.1f}×)"
                for rate, loop in zip(ours, loops, strict=True)
            ]
            peer = (
                baselines.face_recognition_loop(video, self.peer, 20)
                if self.peer and "talker" in name
                else None
            )
            yield (
                name,
                f"{decode:.0f}",
                f"{loops[0]:.1f}",
                cells[0],
                f"{loops[1]:.1f}",
                f"{peer:.1f}" if peer else "",
                cells[1],
            )

    def commands(self) -> Rows:
        """Commands as whole processes, and Python calls in a running one."""
        yield "", *RECIPES
        yield "`enroll`, 25 clips of 1 to 3 s", *self.enrolments.values()
        short, minute = (self.videos.get("talker", "480p", length) for length in (3, 60))
        loop = baselines.haar_loop(minute, 25, 90)
        costs = [
            command("identify", minute, "--every-frame", "--gallery", each)
            for each in self.galleries.values()
        ]
        yield (
            "`identify --every-frame`, 1 min",
            *(f"{cost} ({1800 / cost.seconds / loop:.1f}× the Haar loop)" for cost in costs),
        )
        out = self.work / "out"
        calls = {
            "`identify`, 3 s": ("identify", short),
            "`identify`, 1 min": ("identify", minute),
            "`identify --report --csv --mot`, 1 min": (
                "identify",
                minute,
                "--report",
                f"{out}.html",
                "--csv",
                f"{out}.csv",
                "--mot",
                f"{out}.txt",
            ),
            "`identify --annotate`, 1 min": ("identify", minute, "--annotate", f"{out}.mp4"),
            "`watch`, a 3 s file in real time": ("watch", short),
            "`enroll`, 1 min": ("enroll", minute, "--name", "another"),
            "`calibrate`, the crowd": ("calibrate", self.videos.crowd),
            "`gallery list`": ("gallery", "list"),
            "`gallery show`": ("gallery", "show", "--output", f"{out}.html"),
            "`gallery remove`": ("gallery", "remove", "id01", "--yes"),
            "`gallery rebuild`": ("gallery", "rebuild"),
        }
        for label, words in calls.items():
            yield label, *(self._on_a_copy(each, words) for each in self.galleries.values())
        for label, video in (("3 s", short), ("1 min", minute)):
            calls = (partial(vfr.identify, video, each) for each in self.galleries.values())
            yield f"`vfr.identify`, {label}", *(f"{seconds(call):.2f} s" for call in calls)
        frames = list(open_clip(self.videos.get("talker", "480p", 12)).frames())

        def push(gallery: Path) -> None:
            recogniser = vfr.Recogniser(gallery)
            for frame in frames:
                recogniser.push(frame.image, frame.time)

        yield (
            "`Recogniser.push`",
            *(
                f"{len(frames) / seconds(partial(push, each)):.0f} frames/s"
                for each in self.galleries.values()
            ),
        )

    def length(self) -> Rows:
        """Peak memory of `identify` on clean 480p with a cut every 3 s."""
        yield "Length", *RECIPES
        for minutes in (6, 60):
            video = self.videos.get("cuts", "480p", 60 * minutes)
            costs = (
                command("identify", video, "--gallery", each) for each in self.galleries.values()
            )
            yield f"{minutes} min", *(f"{cost.megabytes:.0f} MB" for cost in costs)

    def size(self) -> Rows:
        """Galleries filled up with synthetic people."""
        yield "Gallery", "File", "`identify`, 3 s", "`identify`, 1 min", "Adding a person"
        videos = [self.videos.get("talker", "480p", length) for length in (3, 60)]
        for recipe, people in (
            ("neural", 100),
            ("neural", 10_000),
            ("classic", 100),
            ("classic", 1000),
        ):
            path = enlarged(self.galleries[recipe], self.work / "large.vfr", people)
            costs = [command("identify", video, "--gallery", path, repeats=3) for video in videos]
            added = command("enroll", videos[0], "--name", "another", "--gallery", path)
            yield f"{recipe}, {people:,}", f"{path.stat().st_size / 1e6:.0f} MB", *costs, added
            path.unlink()

    def _on_a_copy(self, gallery: Path, words: tuple[object, ...]) -> object:
        for old in self.work.glob("out.*"):
            old.unlink()
        return command(*words, "--gallery", shutil.copy(gallery, self.work / "copy.vfr"))


if __name__ == "__main__":
    sections = "identify", "commands", "length", "size"
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path, required=True)
    parser.add_argument("--face-recognition", type=Path, metavar="PYTHON", help="one that has it")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    parser.add_argument("--work", type=Path, help="keep the videos here between runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        (work := given.work or Path(scratch)).mkdir(parents=True, exist_ok=True)
        benchmark = Benchmark(given.data, given.models, work, given.face_recognition)
        for section in (getattr(benchmark, name) for name in given.only):
            print(f"\n{section.__doc__}\n")
            for index, row in enumerate(section()):
                print("|", " | ".join(map(str, row)), "|", flush=True)
                if index == 0:
                    print("|---" * len(row) + "|")
