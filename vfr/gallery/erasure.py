"""Take people or faces out of a gallery for good, and out of the margins of others' crops."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from vfr.gallery import derived, history
from vfr.pipeline.crop import from_snapshot, to_snapshot
from vfr.records import Box, Face, Snapshot
from vfr.store.gallery import Tables

_PORTRAIT = 1.45  # its side, in faces


def erase(
    tables: Tables,
    *,
    names: Collection[str] = (),
    gone: Collection[str | bytes] = (),
    near: Collection[str | bytes] = (),
) -> None:
    """Remove the people, and the sources that are `gone`. Those `near` them lose their margins.

    A source is given by its origin, or by any of its crops. Nothing tells who the bystanders of
    an enrolled file were, so any source that has some counts as near.
    """
    history.drop_undone(tables)
    people = {person for person, name in tables.names().items() if name in names}
    people |= {each.id for each in tables.identities().values() if each.root in people}
    held, doomed = tables.held(), set(tables.holding(gone))
    doomed |= {each.id for each in held if each.origin in gone or each.person in people}
    # What is shelved and can be derived again may be of any face.
    doomed |= {each.id for each in held if each.is_shelved and not each.change}
    origins = {*near, *(each.origin for each in held if each.person in people)}
    exposed = {*tables.holding(near), *tables.flagged("has_others")}
    exposed = (exposed | {each.id for each in held if each.origin in origins}) - doomed
    for each in held:
        if each.id in doomed:
            tables.remove_source(each.fingerprint)
        elif each.id in exposed:
            tables.set_snapshots(each.id, list(map(without_margin, tables.snapshots(each.id))))
    for person in people:
        tables.remove(person)
    tables.flag("has_others", exposed, False)
    if doomed or exposed:
        tables.set("basis", None)  # so that every model is fitted again
        derived.update(tables)


def without_margin(snapshot: Snapshot) -> Snapshot:
    """Grey but for its own face."""
    crop = from_snapshot(snapshot)
    x, y, width, height = crop.face.box
    inside = np.s_[
        max(round(y), 0) : max(round(y + height), 0), max(round(x), 0) : max(round(x + width), 0)
    ]
    image = np.full_like(crop.image, 128)
    image[inside] = crop.image[inside]
    return to_snapshot(replace(crop, image=image), snapshot.time)


def portrait_without_margin(portrait: bytes, shape: float) -> bytes:
    """`shape` is the face's width over its height."""
    if not portrait:
        return portrait
    side = len(from_snapshot(Snapshot(portrait, Face(Box(0, 0, 1, 1)), 0)).image)
    width, height = (side / _PORTRAIT * shape**power for power in (0.5, -0.5))
    box = Box((side - width) / 2, (side - height) / 2, width, height)
    return without_margin(Snapshot(portrait, Face(box), 0)).jpeg
