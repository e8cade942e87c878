"""Saying who faces are, and taking that back."""

from typing import Annotated, Literal

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from vfr.archive.editor import listed
from vfr.archive.pointing import meant
from vfr.errors import SettingsError
from vfr.results import Correction
from vfr.server.answers import Id, Limit, Name
from vfr.server.workplace import Here

router = APIRouter()


class Saying(BaseModel):
    action: Literal["name", "reject", "move", "split", "merge", "ignore", "not-a-face"]
    ids: list[Id] = Field(min_length=1, max_length=20_000)
    name: Name | None = Field(None, description="For `name`, which enrols a new one, and `reject`")
    group: Id | None = Field(None, description="For `move`")


@router.post("/corrections")
def correct(here: Here, body: Saying) -> Correction:
    """As the commands under `vfr unknowns`. `merge` keeps the first group's id."""
    with here.index.editing() as editor:
        entries = [] if body.action == "merge" else meant(editor.catalogue, body.ids)
        match body:
            case Saying(action="name", name=str(name)):
                editor.name(entries, name)
            case Saying(action="reject", name=str(name)):
                editor.deny(entries, "is not", here.gallery.find(name))
            case Saying(action="move", group=str(group)):
                editor.move(entries, group)
            case Saying(action="split"):
                editor.split(entries)
            case Saying(action="merge"):
                editor.merge(body.ids)
            case Saying(action="ignore"):
                editor.deny(entries, "ignored")
            case Saying(action="not-a-face"):
                editor.deny(entries, "not a face")
            case _:
                raise SettingsError(
                    f"{body.action} needs a {'group' if body.action == 'move' else 'name'}"
                )
        return listed(editor.catalogue.tables, here.gallery, 1)[0]


@router.get("/corrections")
def list_corrections(here: Here, limit: Limit = 100) -> list[Correction]:
    """Those that can be undone, the latest first."""
    return here.index.history(limit)[::-1] if here.index.exists() else []


@router.delete("/corrections/{number}")
def undo(here: Here, number: Annotated[int, Path(ge=1, le=2**53)]) -> Correction:
    return here.index.undo(number)
