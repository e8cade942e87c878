"""Indexed footage. It goes by id, so no request names a path to read."""

from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Path, Response
from fastapi.responses import FileResponse
from pydantic import BaseModel

from vfr.errors import MediaError, NotFoundError
from vfr.media import open_clip
from vfr.media.video import Video
from vfr.report import previews
from vfr.report.player import player_data
from vfr.results import Appearance, Identification
from vfr.server.answers import FileId, Json, Limit, Offset, ShownFile, binary
from vfr.server.browser import File
from vfr.server.workplace import Here, Workplace

router = APIRouter()
_PICTURE_SIDE = 2048


class Files(BaseModel):
    total: int
    items: list[File]


@router.get("/files", response_model=Files)
def list_files(here: Here, text: str = "", offset: Offset = 0, limit: Limit = 100) -> Json:
    """First those that were not read whole, and last those still to be read."""
    total, files = here.browser.files(slice(offset, offset + limit), text)
    return Json({"total": total, "items": list(map(vars, files))})


@router.get("/files/{id}", response_model=ShownFile)
def show_file(here: Here, id: FileId) -> Json:
    """Everybody in a file, with their boxes."""
    result = here.browser.file(id)
    return Json(player_data(result, _pictures) | {"screen": _screen(here, id, result)})


@router.get("/files/{id}/video", **binary("video/mp4", "video/webm"))
def video(here: Here, id: FileId) -> Response:
    """The file itself, if browsers play its kind. It takes `Range`."""
    if not (kind := previews.playable_type(clip := open_clip(here.browser.footage(id)[0]))):
        raise NotFoundError("browsers do not play this file; ask for its segments")
    return FileResponse(clip.path, media_type=kind)


@router.get("/files/{id}/segments/{number}", **binary("video/mp4", "video/webm"))
def segment(
    here: Here,
    id: FileId,
    number: Annotated[int, Path(ge=0, le=10**7)],
    container: Literal["mp4", "webm"] = "mp4",
) -> Response:
    """`segment_seconds` of any footage, converted on demand: H.264 and AAC, or VP8 and Opus."""
    path, info = here.browser.footage(id)
    data = previews.segment(open_clip(path), info, number, container)
    return Response(data, media_type=f"video/{container}")


@router.get("/files/{id}/picture", **binary("image/jpeg"))
def picture(here: Here, id: FileId) -> Response:
    """A photo, or a video's first frame."""
    clip = open_clip(here.browser.footage(id)[0])
    return Response(previews.still(clip, _PICTURE_SIDE), media_type="image/jpeg")


def _pictures(each: Appearance) -> dict[str, str]:
    pictures = {"portrait": f"/api/appearances/{each.id}/portrait"}
    if name := each.name or each.likely:
        pictures["enrolled"] = f"/api/people/portrait?{urlencode({'name': name})}"
    return pictures


def _screen(here: Workplace, id: str, result: Identification) -> dict[str, Any]:
    try:
        clip, address = open_clip(here.browser.footage(id)[0]), f"/api/files/{id}"
        if clip.is_photo:
            return {"picture": f"{address}/picture"}
        seconds = previews.segment_seconds(result.timebase)
        screen = {"segments": f"{address}/segments", "segment_seconds": seconds}
        if isinstance(clip, Video) and previews.playable_type(clip):
            return screen | {"video": f"{address}/video", "origin": clip.first_stamp}
        return screen
    except (NotFoundError, MediaError) as error:
        return {"problem": str(error)}
