"""Pictures of the ORL faces, for tests that need no ../shared."""

import cv2
import numpy as np

from tests.clips import write_photo
from vfr.demo import orl_photo


def scene(*faces, size=(320, 240)):
    """A picture with each (person, photo, x, y, zoom) centred at x, y; later ones are in front."""
    image = np.full((size[1], size[0], 3), 48, np.uint8)
    for person, photo, x, y, zoom in faces:
        warp = np.array([[zoom, 0, x - 46 * zoom], [0, zoom, y - 56 * zoom]], float)
        picture = orl_photo(person, photo)
        cv2.warpAffine(picture, warp, size, image, borderMode=cv2.BORDER_TRANSPARENT)
    return image


def portrait(person, photo=1):
    return scene((person, photo, 80, 80, 1.2), size=(160, 160))


def write_people(folder, people, photos=(1, 3)):
    """`people` maps a name to an ORL person."""
    for name, person in people.items():
        for photo in photos:
            write_photo(folder / name / f"{'abcdefghij'[photo - 1]}.png", portrait(person, photo))
    return folder
