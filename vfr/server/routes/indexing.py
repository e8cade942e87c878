"""Adding footage, from under the folders that the server was started with."""

from pathlib import Path
from typing import Literal

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from vfr.errors import CancelledError, NotFoundError, VfrError
from vfr.media.files import contents, is_folder
from vfr.media.paths import absolute, composed, is_address, is_under, respelled
from vfr.server.answers import Json
from vfr.server.workplace import Here, Workplace

router = APIRouter()


class Folder(BaseModel):
    path: str | None = Field(description="Null for the list of the allowed folders")
    parent: str | None
    folders: list[str]
    files: int = Field(description="Videos and photos directly in it")


class Footage(BaseModel):
    path: str = Field(
        max_length=4096, description="A file or folder, whole or from the first folder"
    )


class Indexing(BaseModel):
    state: Literal["idle", "running", "done", "cancelled", "failed"]
    files: int = Field(default=0, description="That are new or changed")
    done: int = 0
    share: float = 0
    seconds_left: float | None = None
    unread: int = Field(default=0, description="Once it is done; `/api/files` lists them first")
    error: str | None = None


@router.get("/folders", response_model=Folder)
def list_folders(here: Here, path: str | None = None) -> Json:
    if path is None:
        return Json({"path": None, "parent": None, "folders": [*map(str, here.roots)], "files": 0})
    folder = _allowed(here, path)
    inside = [each for each in contents(folder) if is_under(each, here.roots)]
    folders = [str(each) for each in inside if is_folder(each)]
    parent = None if folder in here.roots else str(folder.parent)
    counts = {"folders": folders, "files": len(inside) - len(folders)}
    return Json({"path": str(folder), "parent": parent, **counts})


@router.post("/indexing", status_code=202)
def start_indexing(here: Here, body: Footage) -> Indexing:
    """As `vfr index`, in the background, and one at a time."""
    if not (path := _allowed(here, body.path)).exists():
        raise NotFoundError("there is no such file or folder")
    with here.starting:
        if here.indexing and not here.indexing.is_finished():
            raise VfrError("other footage is being indexed; wait for that, or cancel it")
        here.indexing = here.session.start(here.index.add, path, under=here.roots)
    return follow_indexing(here)


@router.get("/indexing")
def follow_indexing(here: Here) -> Indexing:
    """How far the latest indexing is."""
    if (task := here.indexing) is None:
        return Indexing(state="idle")
    now = Indexing(state="running", files=task.files, done=task.done, share=task.share)
    if not task.is_finished():
        return now.model_copy(update={"seconds_left": task.seconds_left})
    try:
        failed = {each.source for each in task.result() if not each.is_whole}
        unread = len(failed.intersection(here.index.unread())) if failed else 0
        return now.model_copy(update={"state": "done", "share": 1, "unread": unread})
    except CancelledError:
        return now.model_copy(update={"state": "cancelled"})
    except (VfrError, OSError, MemoryError) as error:
        return now.model_copy(update={"state": "failed", "error": str(error)})


@router.delete("/indexing")
def cancel_indexing(here: Here) -> Indexing:
    """What has been read stays, and indexing the same folder again goes on from there."""
    if here.indexing:
        here.indexing.cancel()
    return follow_indexing(here)


def _allowed(here: Workplace, text: str) -> Path:
    """The answer is the same whether or not there is anything at a forbidden path."""
    path = absolute(here.roots[0] / text)
    try:
        # By its spelling first: merely to look at a network share is to contact it.
        is_inside = any(Path(composed(path)).is_relative_to(composed(e)) for e in here.roots)
        is_inside = is_inside and is_under(path := respelled(path), here.roots)
    except ValueError:  # it cannot be a path
        is_inside = False
    if is_address(text) or not is_inside:
        raise HTTPException(403, "that is outside the folders that 'vfr serve' was started with")
    return path
