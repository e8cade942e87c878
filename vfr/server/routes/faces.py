"""Who is in the index: people and groups, doubtful matches, and their faces."""

from typing import Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel

from vfr.media.names import bare
from vfr.server.answers import Id, Limit, Offset, binary
from vfr.server.browser import Doubt, Tile
from vfr.server.workplace import Here

router = APIRouter()
Kind = Literal["all", "named", "unnamed", "hidden"]


class Tiles(BaseModel):
    total: int
    items: list[Tile]


@router.get("/groups")
def list_groups(
    here: Here, show: Kind = "all", text: str = "", offset: Offset = 0, limit: Limit = 100
) -> Tiles:
    """People and unnamed groups, longest in view first. `text` is a part of a name."""

    def is_wanted(tile: Tile) -> bool:
        kinds = ("hidden",) if tile.hidden_by else ("all", "named" if tile.name else "unnamed")
        return show in kinds and (not text or bare(text) in bare(tile.name or tile.group or ""))

    tiles = list(filter(is_wanted, here.browser.tiles()))
    return Tiles(total=len(tiles), items=tiles[offset : offset + limit])


@router.get("/review")
def list_doubts(here: Here, limit: Limit = 50) -> list[Doubt]:
    """Doubtful matches, the most useful first. Settle one by a correction of its group."""
    return here.browser.doubts(limit)


@router.get("/appearances/{id}/portrait", **binary("image/jpeg"))
def portrait(here: Here, id: Id) -> Response:
    return Response(here.browser.track(id).portrait, media_type="image/jpeg")
