"""The gallery. A name goes in the query, as it may hold any character."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Response, UploadFile
from pydantic import BaseModel, Field

from vfr import api
from vfr.report.pages import data_url
from vfr.results import Person
from vfr.server.answers import Enrolment, Id, Identification, Json, Name, binary
from vfr.server.workplace import Here

router = APIRouter()


class Renaming(BaseModel):
    name: Name
    new_name: Name
    merge: bool = False


class Forgotten(BaseModel):
    tracks: int
    files: int


class Preview(BaseModel):
    people: list[str] = Field(description="Who would leave the gallery")
    files: int = 0
    erased: list[str] = Field(default=[], description="The appearances that would go")
    doubtful: list[str] = Field(default=[], description="Possible matches, which go if included")
    unreached: list[str] = Field(default=[], description="Where more of the person may be")


@router.get("/people")
def list_people(here: Here) -> list[Person]:
    """The enrolled people, with their sources and how many faces those gave."""
    return here.gallery.people() if here.gallery.exists() else []


@router.post("/people", response_model=Enrolment)
def enroll(
    here: Here,
    file: UploadFile,
    name: Annotated[Name, Form()],
    face: Annotated[int | None, Form(ge=1)] = None,
    force: Annotated[bool, Form()] = False,
) -> Json:
    """Enrol a photo or clip. If the status is `unclear`, send it again with `face` or `force`."""
    with here.uploaded(file) as (path, shown):
        (result,) = here.session.enroll(path, name=name, face=face, force=force, shown_as=shown)
    choices = [each.to_json() | {"portrait": data_url(each.portrait)} for each in result.choices]
    return Json(replace(result, source=Path(shown)).to_json() | {"choices": choices})


@router.patch("/people", status_code=204)
def rename(here: Here, body: Renaming) -> None:
    """With `merge`, the new name may be enrolled already."""
    here.gallery.rename(body.name, body.new_name, merge=body.merge)


@router.get("/people/erasure")
def preview_erasure(here: Here, name: Name) -> Preview:
    """What forgetting a person would take. It changes nothing."""
    if not here.index.exists():
        return Preview(people=[here.gallery.find(name, undone=True)])
    plan = here.index.remove(name, dry_run=True)
    erased, doubtful = (
        [each.id or "" for file in own for each in file.appearances]
        for own in (plan.erased, plan.doubtful)
    )
    others: Any = {"people": plan.people, "unreached": plan.unreached}
    return Preview(files=len(plan.erased), erased=erased, doubtful=doubtful, **others)


@router.delete("/people")
def forget(
    here: Here,
    name: Name,
    likely: Annotated[bool, Query(description="Erase every doubtful match too")] = False,
    also: Annotated[list[Id], Query(max_length=2000, description="Or just these")] = [],  # noqa: B006
) -> Forgotten:
    """Erase a person from the gallery, and their faces from the index, for good."""
    if not here.index.exists():
        here.gallery.remove(name)
        return Forgotten(tracks=0, files=0)
    erasure = here.index.remove(name, likely=likely, also=also)
    return Forgotten(tracks=erasure.tracks, files=len(erasure.files))


@router.get("/people/portrait", **binary("image/jpeg"))
def enrolled_portrait(here: Here, name: Name, like: Id | None = None) -> Response:
    """A person's most typical enrolled face, or the one most `like` an appearance."""
    template = here.browser.track(like).template.mean if like else None
    return Response(here.gallery.portrait(name, template).portrait, media_type="image/jpeg")


@router.post("/identify", response_model=Identification)
def identify(
    here: Here,
    file: UploadFile,
    false_accept: Annotated[float, Form(gt=0, lt=1)] = 0.01,
    closed_set: Annotated[bool, Form()] = False,
) -> Json:
    """Who appears when in a photo or video of up to 1 GiB, which is not kept."""
    with here.uploaded(file) as (path, shown):
        result = api.identify(path, here.gallery, false_accept=false_accept, closed_set=closed_set)
    return Json(result.to_json() | {"source": shown})
