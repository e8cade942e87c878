"""Text in any script as a picture. resvg finds the machine's fonts and shapes the letters."""

import html
import unicodedata
from functools import lru_cache

import cv2
import numpy as np

from vfr.records import Image

_SANS = ("Noto Sans", "Segoe UI", "Helvetica Neue", "DejaVu Sans", "Liberation Sans", "Arial")
_CJK_SANS = ("Noto Sans CJK SC", "PingFang SC", "Microsoft YaHei")
_CJK_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "IDEOGRAPHIC")
_UNASSIGNED = "\u0378"  # no font has it, so it shows what a missing letter looks like
_LINE_HEIGHT, _BASELINE, _SPACE = 1.6, 1.15, 0.3  # in font sizes


def lettering(text: str, size: int) -> Image:
    """One line as a mask, 255 where there is ink."""
    runs = _runs(text)
    if _is_right_to_left(text):
        runs.reverse()
    return np.hstack([_trimmed(_draw(run, script, size), size) for script, run in runs])


def lacks_font(text: str) -> bool:
    """Whether this machine has no font for some script in `text`."""
    return any(not run.isascii() and not _has_font(run, script) for script, run in _runs(text))


def _runs(text: str) -> list[tuple[str, str]]:
    """Pieces of one script each, because resvg shapes a whole line by its first script's rules."""
    runs: list[tuple[str, str]] = []
    for character in text:
        script = _script(character)
        if runs and (not script or runs[-1][0] in ("", script)):
            runs[-1] = runs[-1][0] or script, runs[-1][1] + character
        else:
            runs.append((script, character))
    return runs


def _script(character: str) -> str:
    """The first word of a letter's Unicode name. Marks, digits and signs go with any script."""
    if unicodedata.category(character) not in ("Lu", "Ll", "Lo"):
        return ""
    if character <= "ÿ":  # ª and º have names of their own
        return "LATIN"
    script = unicodedata.name(character, "CJK").split()[0]
    return "CJK" if script in _CJK_SCRIPTS else script


def _is_right_to_left(text: str) -> bool:
    directions = map(unicodedata.bidirectional, text)
    return next((each != "L" for each in directions if each in ("L", "R", "AL")), False)


def _draw(run: str, script: str, size: int) -> Image:
    if _has_font(run, script):
        return _with_system_fonts(run, script, size)
    # OpenCV's own font serves a machine that has none.
    mask = np.zeros(_room(run, size), np.uint8)
    origin, font = (size, round(size * _BASELINE)), cv2.FONT_HERSHEY_SIMPLEX
    cv2.putText(mask, run, origin, font, size / 30, (255,), max(size // 12, 1), cv2.LINE_AA)
    return mask


def _has_font(run: str, script: str) -> bool:
    letter = next(filter(_script, run), "x")
    drawn, missing = (_with_system_fonts(each, script, 16) for each in (letter, _UNASSIGNED))
    return not np.array_equal(drawn, missing)


@lru_cache(maxsize=64)
def _with_system_fonts(run: str, script: str, size: int) -> Image:
    """In the first of the families that is installed, or else any font that has the letter."""
    import resvg_py

    own = _CJK_SANS if script == "CJK" else (f"Noto Sans {script.title()}",)
    families = ", ".join(f"'{family}'" for family in own + _SANS)
    height, width = _room(run, size)
    legal = "".join(c for c in run if c >= " " and c not in "\ufffe\uffff")  # as XML has it
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}">'
        f'<text x="{size}" y="{round(size * _BASELINE)}" font-size="{size}" font-weight="bold" '
        f'font-family="{families}">{html.escape(legal)}</text></svg>'
    )
    png = np.frombuffer(resvg_py.svg_to_bytes(svg), np.uint8)
    return np.asarray(cv2.imdecode(png, cv2.IMREAD_UNCHANGED))[..., 3]


def _room(run: str, size: int) -> tuple[int, int]:
    return round(size * _LINE_HEIGHT), 2 * size * (len(run) + 1)


def _trimmed(mask: Image, size: int) -> Image:
    """With half a space on either side."""
    left, _, width, _ = cv2.boundingRect(np.ascontiguousarray(mask))
    margin = round(size * _SPACE / 2)
    return np.pad(mask[:, left : left + width], ((0, 0), (margin, margin)))
