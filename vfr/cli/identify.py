from pathlib import Path
from typing import Any

import click

from vfr.api import identify_all
from vfr.cli import options
from vfr.cli.terminal import print_json, print_table, progress_bar, say, warn, warn_of
from vfr.features import Embedding
from vfr.gallery import Gallery
from vfr.media import find_probes
from vfr.results import Identification, Reason


@click.command("identify")
@click.argument("probes", metavar="PROBE...", nargs=-1, required=True, type=options.PATH)
@options.together(options.gallery, options.models, options.as_json, options.policy)
@click.option("--every-frame", is_flag=True, help="Locate and score each face in every frame.")
def command(
    probes: tuple[Path, ...], gallery: Path | None, models: Path | None, as_json: bool, **how: Any
) -> None:
    """Tell who appears when.

    A probe is a video, a photo or a folder of one clip's frames. Any other folder is one probe a
    file.
    """
    store, clips = Gallery(gallery, models), find_probes(probes)
    whole, unmatched = True, False
    with progress_bar("Identifying", len(clips)) as progress:
        for result in identify_all(clips, store, progress=progress, **how):
            if as_json:
                print_json(result.to_json())
            elif result.status != "error":
                print_identification(result)
            if not result.is_whole:
                warn_of(result)
            whole &= result.is_whole
            unmatched |= result.reason in (Reason.NO_MATCH, Reason.TOO_CLOSE)
    if unmatched and not isinstance(store.recipe().feature, Embedding):
        warn(
            "Note: this recipe knows people only in footage like their enrolment. "
            "For other days or cameras: vfr gallery rebuild --recipe neural"
        )
    if not whole:
        raise SystemExit(1)


def print_identification(result: Identification) -> None:
    answer = result.name or (f"unknown ({result.reason})" if result.appearances else "no face")
    say(f"{result.source}: {answer}{'' if result.is_whole else ', in the part that could be read'}")
    if not result.appearances:
        return
    rows = [
        (
            each.label,
            clock(each.start),
            clock(each.end),
            f"{each.confidence:.0%}" if each.name and each.confidence is not None else "",
            each.reason or "",
        )
        for each in result.appearances
    ]
    print_table(("Who", "Start>", "End>", "Confidence>", ""), rows, indent=2)
    if result.duration:
        times = (f"{label} {seconds:.1f} s" for label, seconds in result.screen_time.items())
        say(f"  Screen time: {', '.join(times)}")


def clock(seconds: float) -> str:
    minutes, hundredths = divmod(round(seconds * 100), 6000)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{hundredths / 100:05.2f}"
