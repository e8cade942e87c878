"""People's names."""

import re
import unicodedata
from collections.abc import Iterable

from vfr.errors import require
from vfr.media.limits import MAX_NAME_LENGTH

# What cameras, phones and people call a recording, as opposed to whoever is in it.
_RECORDING_WORDS = (
    "img image images pic picture pictures photo photos foto selfie portrait headshot scan "
    "vid video videos clip clips movie mov film footage take shot scene seq sequence frame frames "
    "rec recording capture cam camera webcam screen screenshot snapshot whatsapp untitled "
    "output input sample test train series session part copy at am pm "
    "dsc dscn dscf dcim mvi pxl gopr gopro gh gx dji wa win front frontal left right side profile"
)
# What data sets call the people that they number.
_PERSON_WORDS = (
    "s p id person people subject subj sub user speaker talker spk actor participant student "
    "employee staff member patient candidate individual identity face client guest player"
)


def clean_name(text: str) -> str:
    """A name as it is stored: trimmed, with composed accents. Raises SettingsError."""
    name = unicodedata.normalize("NFC", text).strip()
    kinds = {unicodedata.category(character) for character in name}
    require(kinds - {"Cf", "Zs"}, "a person's name cannot be empty")
    require(
        len(name) <= MAX_NAME_LENGTH,
        f"the name {name[:20]!r}... is longer than {MAX_NAME_LENGTH} characters",
    )
    require("Cs" not in kinds, f"the name {name!r} is not valid text: rename it or pass --name")
    require(not kinds & {"Cc", "Zl", "Zp"}, f"the name {name!r} has a control character in it")
    return name


def look_like_one_person(stems: Iterable[str]) -> bool:
    """Whether these file names tell recordings apart (clip1, alice_2) rather than people."""
    groups: dict[tuple[str, ...], set[str]] = {}
    for stem in stems:
        text = unicodedata.normalize("NFC", stem).casefold()
        groups.setdefault(tuple(re.findall(r"[^\W\d_]+", text)), set()).add(text)
    return any(_are_recordings(words, texts) for words, texts in groups.items())


def _are_recordings(words: tuple[str, ...], stems: set[str]) -> bool:
    if set(words) <= set(_RECORDING_WORDS.split()):
        return True
    return len(stems) > 1 and words[-1] not in _PERSON_WORDS.split()
