"""People's names."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from difflib import SequenceMatcher
from heapq import nlargest
from itertools import pairwise

from vfr.errors import require
from vfr.media.limits import MAX_NAME_LENGTH

# What cameras, phones and people call a recording, as opposed to whoever is in it.
_RECORDING_WORDS = frozenset(
    """
    img image images pic picture pictures photo photos foto selfie portrait headshot scan vid
    video videos clip clips movie mov film footage take shot scene seq sequence frame frames rec
    recording capture camera webcam screen screenshot snapshot whatsapp untitled output input
    sample test train series session part copy at am pm dsc dscn dscf dcim mvi pxl gopr gopro gh
    gx dji wa front frontal left right side profile
    """.split()  # noqa: SIM905
)
# What data sets call the people that they number.
_PERSON_WORDS = frozenset(
    """
    s p id person people subject subj sub user speaker talker spk actor participant student
    employee staff member patient candidate individual identity face client guest player
    """.split()  # noqa: SIM905
)
_SPACES = re.compile("[ \xa0\u1680\u2000-\u200a\u202f\u205f\u3000]+")
# Not the joiners, which spell words in Persian and in Indian scripts.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_RANDOM_ID = r"\b[0-9a-f]{8}[0-9a-f-]{16,}\b"


def clean_name(text: str) -> str:
    """A name as it is stored: with composed accents and plain spaces. Raises SettingsError."""
    name = plain_name(text)
    kinds = {unicodedata.category(character) for character in name}
    require(kinds - {"Cf", "Zs"}, "a person's name cannot be empty")
    require(
        len(name) <= MAX_NAME_LENGTH,
        f"the name {name[:20]!r}... is longer than {MAX_NAME_LENGTH} characters",
    )
    require("Cs" not in kinds, f"the name {name!r} is not valid text: rename it or give `name`")
    require(not kinds & {"Cc", "Zl", "Zp"}, f"the name {name!r} has a control character in it")
    return name


def plain_name(text: str) -> str:
    """Without the differences that nobody can see."""
    return _SPACES.sub(" ", unicodedata.normalize("NFC", _INVISIBLE.sub("", text))).strip()


def find_name(text: str, names: Collection[str]) -> str | None:
    """The one of `names` that `text` is."""
    if text in names:
        return text
    plain = plain_name(text)
    return next((name for name in names if plain_name(name) == plain), None)


def bare(name: str) -> str:
    """Without case or accents, as people type what they look for."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("_", " "))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def similar_names(text: str, names: Iterable[str]) -> list[str]:
    """A few of `names` that a user may have meant, the likeliest first."""

    def likeness(name: str) -> float:
        ours, theirs = bare(text), bare(name)
        return SequenceMatcher(None, ours, theirs).ratio() + (len(ours) > 2 and ours in theirs)

    return [name for name in nlargest(3, names, key=likeness) if likeness(name) >= 0.75]


def name_recordings(stems: Iterable[str]) -> bool:
    """Whether these file names tell recordings apart (IMG_0001, alice_2) rather than people."""
    distinct = {unicodedata.normalize("NFC", stem).casefold() for stem in stems}
    people = {_person_in(stem) for stem in distinct}
    return () in people or len(people) < len(distinct)


def names_a_recording(folder: str) -> bool:
    """Whether a folder's name is like clip1. A bare number is how data sets name a person."""
    return any(map(str.isalpha, folder)) and not _person_in(folder.casefold())


def _person_in(stem: str) -> tuple[str, ...]:
    """The parts of a name that may say who it is: ("alice",) or ("id", "07")."""
    parts = re.findall(r"\d+|[^\d\s_.,()\[\]-]+", re.sub(_RANDOM_ID, "", stem))
    return tuple(
        part
        for before, part in pairwise(["", *parts])
        if (_numbers_a_person(before, part) if part.isdecimal() else part not in _RECORDING_WORDS)
    )


def _numbers_a_person(word: str, number: str) -> bool:
    return word in _PERSON_WORDS and (len(word) > 1 or len(number) < 6)  # P1010001 is a camera's
