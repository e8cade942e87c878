"""A gallery's people, as an index refers to them."""

from vfr.archive.marks import rulings
from vfr.archive.search import Search
from vfr.errors import StoreError
from vfr.gallery import Gallery
from vfr.media.names import find_name
from vfr.pipeline.match import Matcher
from vfr.store import gallery as gallery_file
from vfr.store.database import Database
from vfr.store.index import Tables


class Cast:
    """An index holds no names. It knows a person by the fingerprints of their enrolled sources."""

    def __init__(self, tables: Tables, gallery: Gallery, matcher: Matcher) -> None:
        self._tables, self._gallery, self._matcher = tables, gallery, matcher
        self.names = matcher.names
        self._places = {name: place for place, name in enumerate(matcher.names)}
        self._owners = {
            source: self._places[name]
            for source, name in _owners(gallery).items()
            if name in self._places
        }

    @staticmethod
    def knows(gallery: Gallery, name: str) -> bool:
        return find_name(name, set(_owners(gallery).values())) is not None

    def find(self, name: str) -> int:
        if (person := self._places.get(self._gallery.find(name))) is None:
            raise StoreError(f"{self._gallery.path} was changed meanwhile; run the command again")
        return person

    def sources(self, person: int) -> list[str]:
        return [source for source, owner in self._owners.items() if owner == person]

    def search(self, false_accept: float) -> Search:
        said = rulings(self._tables, self._owners)
        return Search(self._tables, self._matcher, false_accept, said)


def _owners(gallery: Gallery) -> dict[str, str]:
    with Database(gallery.path, gallery_file.FORMAT).reading() as connection:
        return gallery_file.Tables(connection).owners()
