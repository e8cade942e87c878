import os
import shlex
import shutil
import sys
from pathlib import Path

import click

from vfr.api import identify_all
from vfr.archive import Index
from vfr.cli import options
from vfr.cli.enroll import print_enrolments
from vfr.cli.outputs import print_identification
from vfr.cli.terminal import say
from vfr.demo import make_clips
from vfr.gallery import Gallery


@click.command("demo")
@click.argument("folder", type=options.PATH, default="demo")
def command(folder: Path) -> None:
    """Make a few clips of real faces in FOLDER, enrol them and identify two probes."""
    say("The clips are made from photos: the ORL faces of AT&T Laboratories Cambridge.")
    say("Enrolment and probes use different photos.")
    videos, probes = make_clips(folder)
    gallery = Gallery(folder / "gallery.vfr")
    _show("enroll", videos, "--gallery", gallery.path)
    print_enrolments(gallery.enroll(videos), gallery)
    _show("identify", *probes, "--gallery", gallery.path)
    for result in identify_all(probes, gallery):
        print_identification(result)
    Index(folder / "index.vfrx", gallery).add([videos, *probes])
    say("")
    say(f"The files are in {folder}, and indexed. To see them in the browser:")
    # The command need not be on the path.
    program = shutil.which("vfr", path=Path(sys.executable).parent)
    program = os.path.relpath(program) if program and program != shutil.which("vfr") else "vfr"
    files = "--gallery", gallery.path, "--index", folder / "index.vfrx"
    say(f"$ {shlex.join(map(str, [program, 'serve', folder, *files]))}")


def _show(*words: object) -> None:
    say("")
    say(f"$ vfr {shlex.join(map(str, words))}")
