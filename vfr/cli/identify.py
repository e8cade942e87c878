from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from vfr.api import identify_all
from vfr.cli import options
from vfr.cli.outputs import may_print, output_options, print_identification, write_outputs
from vfr.cli.terminal import print_json, progress_bar, warn, warn_of
from vfr.features import Embedding
from vfr.gallery import Gallery
from vfr.media import find_probes
from vfr.results import Reason

if TYPE_CHECKING:
    from vfr.report.outputs import Outputs


@click.command("identify")
@options.paths("probes", "PROBE...", required=True)
@options.together(options.gallery, options.models, options.as_json, options.policy)
@click.option("--every-frame", is_flag=True, help="Locate and score each face in every frame.")
@output_options
def command(
    probes: tuple[Path, ...],
    gallery: Path | None,
    models: Path | None,
    as_json: bool,
    outputs: "Outputs | None",
    **how: Any,
) -> None:
    """Tell who appears when.

    A probe is a video, a photo or a folder of one clip's frames. Any other folder is one probe a
    file. With several probes, put {name} in the path of --vtt, --srt, --mot and --annotate.
    """
    store, clips = Gallery(gallery, models), find_probes(probes)
    if outputs:
        outputs.check(clips, store.path)
    prints = may_print(vars(outputs).values() if outputs else (), as_json)
    results, whole, unmatched = [], True, False
    with progress_bar("Identifying", len(clips)) as progress:
        for result in identify_all(probes, store, progress=progress, **how):
            if as_json:
                print_json(result.to_json())
            elif prints and result.status != "error":
                print_identification(result)
            if not result.is_whole:
                warn_of(result)
            if outputs:
                results.append(result)
            whole &= result.is_whole
            unmatched |= result.reason in (Reason.NO_MATCH, Reason.TOO_CLOSE)
    if outputs:
        write_outputs(outputs, results, store)
    if unmatched and not isinstance(store.recipe().feature, Embedding):
        warn(
            "Note: this recipe knows people only in footage like their enrolment. "
            "For other days or cameras: vfr gallery rebuild --recipe neural"
        )
    if not whole:
        raise SystemExit(1)
