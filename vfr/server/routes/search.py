"""Searches, as JSON or as any export."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import mkdtemp
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response, UploadFile
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field

from vfr.archive.asking import queries
from vfr.report.downloads import DOWNLOADS, check_download, write_download
from vfr.server.answers import Id, Identification, Json, Name
from vfr.server.workplace import Here, Workplace

router = APIRouter()
_ANSWERS: Any = {200: {"content": {"application/octet-stream": {}}}}


class Wanted(BaseModel):
    name: list[Name] = Field([], max_length=200, description="With no name or id, everybody")
    id: list[Id] = Field([], max_length=200)
    together: bool = False
    likely: bool = False
    named: bool = False
    min_length: str = Field("0", max_length=20, description="A time, such as 2.5 or 50f")
    min_face: float = Field(0, ge=0, le=10**6)
    false_accept: float = Field(0.01, gt=0, lt=1)
    format: Literal[tuple(DOWNLOADS)] | None = Field(  # type: ignore[valid-type]
        None, description="A file to download in place of the JSON; several come as a zip"
    )
    markers: bool = Field(False, description="For a timeline: whole sources in place of selects")


@router.get("/search", response_model=list[Identification], responses=_ANSWERS)
def search(here: Here, wanted: Annotated[Wanted, Query()]) -> Response:
    """As `vfr search`."""
    check_download(wanted.format)
    return _answer(here, wanted)


@router.post("/search", response_model=list[Identification], responses=_ANSWERS)
def search_by_example(here: Here, wanted: Annotated[Wanted, Query()], file: UploadFile) -> Response:
    """The same, with the main subject of a photo or clip among those wanted. It is not kept."""
    check_download(wanted.format)
    with here.uploaded(file) as (path, shown):
        example = queries.example(path, here.index.file)
    return _answer(here, wanted, replace(example, label=shown))


def _answer(here: Workplace, wanted: Wanted, *examples: queries.Query) -> Response:
    """Each query is given its kind here, so that none can be taken for a path."""
    names = (queries.Name(here.gallery.find(each)) for each in wanted.name)
    how = wanted.model_dump(exclude={"name", "id", "format", "markers"})
    results = here.index.search(*examples, *names, *map(queries.Id, wanted.id), **how)
    if wanted.format is None:
        return Json([each.to_json() for each in results])
    folder = Path(mkdtemp(dir=here.scratch))
    try:
        gallery = here.gallery if here.gallery.exists() else None
        path = write_download(results, wanted.format, folder, gallery, markers=wanted.markers)
        return _Download(path, media_type="application/octet-stream", filename=path.name)
    except BaseException:
        shutil.rmtree(folder)
        raise


class _Download(FileResponse):
    """Its folder goes once it is sent, or the client has left."""

    async def __call__(self, *arguments: Any) -> None:
        try:
            await super().__call__(*arguments)
        finally:
            shutil.rmtree(Path(self.path).parent, ignore_errors=True)
