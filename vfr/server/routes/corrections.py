"""Saying who faces are, and the history in which that can be taken back."""

from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from vfr.archive.correcting.corrections import Action
from vfr.results import Correction
from vfr.server.answers import Id, Limit, Name
from vfr.server.workplace import Here

router = APIRouter()


class Request(BaseModel):
    action: Action = Field(description="`name` confirms somebody who is enrolled, or enrols them")
    ids: list[Id] = Field(min_length=1, max_length=20_000)
    name: Name | None = Field(None, description="For `name`, `enroll`, `confirm` and `reject`")
    group: Id | None = Field(None, description="For `move`")
    ask: bool = Field(
        False, description="Answer 409, with `person`, to a new name for somebody who is enrolled"
    )


class Face(BaseModel):
    id: str | None
    name: str | None


class Outcome(BaseModel):
    number: int
    kind: str
    name: str | None
    tracks: int
    time: float | None
    people: list[str]
    found: list[Face] = Field(description="Other appearances that have gained a name")
    doubted: list[Face] = Field(description="Others that keep their name, and wait for review")


@router.post("/corrections")
def correct(here: Here, body: Request) -> Outcome:
    """As the commands under `vfr unknowns`. `merge` keeps the first group's id."""
    made = here.index.correct(body.action, body.ids, name=body.name, group=body.group, ask=body.ask)
    found, doubted = (
        [Face(id=e.id, name=e.name) for e in own] for own in (made.found, made.doubted)
    )
    return Outcome(**made.correction.to_json(), found=found, doubted=doubted)


@router.get("/corrections")
def list_corrections(here: Here, limit: Limit = 100) -> list[Correction]:
    """The history of faces and people, the latest first."""
    return here.index.history(limit)[::-1] if here.index.exists() or here.gallery.exists() else []


@router.delete("/corrections/{number}")
def undo(here: Here, number: Annotated[int, Path(ge=1, le=2**53)]) -> Correction:
    return here.index.undo(number)


@router.post("/corrections/redo")
def redo(here: Here) -> Correction:
    """Bring back what was last undone, unless something has been done since."""
    return here.index.redo()
