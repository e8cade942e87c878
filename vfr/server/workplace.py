"""What the routes work on."""

import re
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Depends, Request, UploadFile

from vfr.archive import Index
from vfr.errors import MediaError
from vfr.gallery import Gallery
from vfr.results import Indexed
from vfr.server.browser import Browser
from vfr.session import Session, Task


@dataclass
class Workplace:
    session: Session
    roots: list[Path]  # of what may be indexed
    scratch: Path  # private, and deleted when the server stops
    indexing: Task[list[Indexed]] | None = None  # the latest
    starting: threading.Lock = field(default_factory=threading.Lock)

    @property
    def gallery(self) -> Gallery:
        return self.session.gallery

    @property
    def index(self) -> Index:
        return self.session.index

    @property
    def browser(self) -> Browser:
        return Browser(self.index)

    @contextmanager
    def uploaded(self, file: UploadFile) -> Iterator[tuple[Path, str]]:
        """A copy that lasts for the block, and the name to call it by. Only its suffix is used."""
        name = PureWindowsPath(file.filename or "").name or "upload"
        suffix = re.search(r"\.[A-Za-z0-9]{1,8}\Z|\Z", name)
        with TemporaryDirectory(dir=self.scratch) as folder:
            with (path := Path(folder, f"upload{suffix and suffix[0]}")).open("wb") as copy:
                shutil.copyfileobj(file.file, copy)
            try:
                yield path, name
            except MediaError as error:
                raise type(error)(str(error).replace(str(path), name)) from error


async def _workplace(request: Request) -> Workplace:
    return request.app.state.workplace


Here = Annotated[Workplace, Depends(_workplace)]
