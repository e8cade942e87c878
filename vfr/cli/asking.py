"""Ask the user which face they mean, if there is a user to ask."""

import sys
from collections.abc import Sequence
from itertools import batched

import click
import cv2
import numpy as np

from vfr.cli.terminal import warn
from vfr.results import Choice

_FACES_IN_A_ROW = 3


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def ask_for_face(where: object, choices: Sequence[Choice]) -> int | None:
    """None if the user wants none of them."""
    warn(f"{where} shows several faces:")
    show_faces([(each.portrait, str(each)) for each in choices])
    kind = click.IntRange(0, len(choices))
    return int(click.prompt("Which one? 0 is none", type=kind, err=True)) or None


def show_faces(faces: Sequence[tuple[bytes, str]]) -> None:
    """Draws portraits in half blocks, with their captions below."""
    for row in batched(faces, _FACES_IN_A_ROW, strict=False):
        pictures = (cv2.imdecode(np.frombuffer(jpeg, np.uint8), 1) for jpeg, _ in row)
        small = [
            cv2.resize(each, (24, 24), interpolation=cv2.INTER_AREA)
            for each in pictures
            if each is not None
        ]
        pixels = np.hstack([np.pad(each, ((0, 0), (0, 2), (0, 0))) for each in small])[..., ::-1]
        for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
            cells = (
                click.style("▀", tuple(a), tuple(b)) for a, b in zip(upper, lower, strict=True)
            )
            click.echo("".join(cells), sys.stderr)
        for _, caption in row:
            warn(f"  {caption}")
