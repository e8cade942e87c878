"""Small data sets of ORL faces."""

import cv2
import numpy as np

from tests.command import json_lines, run
from vfr.demo import PEOPLE, orl_photo


def grey(person, number, side=20):
    photo = cv2.cvtColor(orl_photo(person, number), cv2.COLOR_BGR2GRAY)
    return cv2.resize(photo, (side, side), interpolation=cv2.INTER_AREA)


def columns(place, numbers):
    """Pixels × frames as MATLAB has them. Past the twelfth, people are turned upside down."""
    images = [grey(PEOPLE[place % len(PEOPLE)], number) for number in numbers]
    step = 1 if place < len(PEOPLE) else -1
    return np.column_stack([image[::step].ravel("F") for image in images])


def framed(person, number):
    """A photo with room round the face, for the detector."""
    return cv2.copyMakeBorder(orl_photo(person, number), 16, 16, 26, 26, cv2.BORDER_CONSTANT)


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    assert cv2.imwrite(str(path), image)
    return path


def evaluated(*words):
    """The JSON of a call that must succeed, with its rows by condition and method."""
    result = run("evaluate", *words, "--json")
    assert result.exit_code == 0, result.output
    (data,) = json_lines(result)
    return data | {"rows": {(row["condition"], row["method"]): row for row in data["rows"]}}


def refusal(*words, code=1):
    """The one line of a call that must fail."""
    result = run("evaluate", *words)
    assert (result.exit_code, result.stdout) == (code, ""), result.output
    (line,) = result.stderr.splitlines()
    return line
