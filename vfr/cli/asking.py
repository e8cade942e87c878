"""Ask the user which face they mean, if there is a user to ask."""

import sys
from collections.abc import Sequence

import click
import cv2
import numpy as np

from vfr.cli.terminal import warn
from vfr.results import Choice

_FACES_IN_A_ROW = 3


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def ask_for_face(where: object, choices: Sequence[Choice]) -> int | None:
    """Draws the faces in half blocks. None if the user wants none of them."""
    warn(f"{where} shows several faces:")
    pictures = [cv2.imdecode(np.frombuffer(each.portrait, np.uint8), 1) for each in choices]
    for start in range(0, len(choices), _FACES_IN_A_ROW):
        small = [
            cv2.resize(each, (24, 24), interpolation=cv2.INTER_AREA)
            for each in pictures[start:][:_FACES_IN_A_ROW]
            if each is not None
        ]
        pixels = np.hstack([np.pad(each, ((0, 0), (0, 2), (0, 0))) for each in small])[..., ::-1]
        for upper, lower in zip(pixels[::2].tolist(), pixels[1::2].tolist(), strict=True):
            cells = (
                click.style("▀", tuple(a), tuple(b)) for a, b in zip(upper, lower, strict=True)
            )
            click.echo("".join(cells), sys.stderr)
        for each in choices[start:][:_FACES_IN_A_ROW]:
            warn(f"  {each}")
    kind = click.IntRange(0, len(choices))
    return int(click.prompt("Which one? 0 is none", type=kind, err=True)) or None
