from pathlib import Path
from typing import Any

import click

from vfr.cli import options
from vfr.cli.terminal import say
from vfr.server import Server
from vfr.session import Session


@click.command("serve")
@options.paths("folders", "[FOLDER]...")
@options.archive
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8737,
    show_default=True,
    help="0 is any free one.",
)
def command(folders: tuple[Path, ...], host: str, port: int, **files: Any) -> None:
    """Review and name faces in the browser, and answer other programs over HTTP.

    It adds footage only from under each FOLDER, by default the working one. Its token is VFR_TOKEN,
    or else a new one.
    """
    with Server(Session(**files), folders, host, port) as server:
        say(f"Open {server.address}")
        say("Anybody with that address can see and change everything. Ctrl-C stops the server.")
        server.wait()
