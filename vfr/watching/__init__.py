"""Follow who is in view of a live source."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing

from vfr.errors import MediaError
from vfr.gallery import GalleryLike
from vfr.media.paths import AnyPath
from vfr.results import Event
from vfr.watching.feed import Break, Feed, Tally
from vfr.watching.live import live_source
from vfr.watching.recogniser import Recogniser

__all__ = ["Recogniser", "Tally", "watch"]


def watch(
    source: AnyPath | int,
    gallery: GalleryLike = None,
    *,
    models: AnyPath | None = None,
    closed_set: bool = False,
    false_accept: float = 0.01,
    stop: threading.Event | None = None,
    tally: Tally | None = None,
    on_break: Callable[[str], None] | None = None,
) -> Generator[Event]:
    """The events of a webcam, an RTSP or HTTP stream, or a file played in real time.

    It runs until a recording ends or `stop` is set, and then everyone leaves. It keeps `tally` up
    to date, and tells `on_break` why it is about to reconnect.
    """
    feed = Feed(live_source(source), tally or Tally(), stop or threading.Event())
    recogniser = Recogniser(
        gallery, models=models, closed_set=closed_set, false_accept=false_accept
    )
    try:
        with closing(feed.read()) as items:
            for item in items:
                if isinstance(item, Break):
                    if on_break:
                        on_break(item.message)
                    yield from recogniser.flush()
                else:
                    yield from recogniser.push_frame(item)
    except MediaError:
        yield from recogniser.flush()
        raise
    yield from recogniser.flush()
