from dataclasses import dataclass, make_dataclass

import numpy as np
import pytest

from vfr.records import Floats
from vfr.store.connection import DamageError
from vfr.store.packing import layout, pack, unpack


@dataclass(frozen=True)
class Trap:
    def __post_init__(self):
        Trap.made = getattr(Trap, "made", 0) + 1


@dataclass(frozen=True)
class Holder:
    value: object


@dataclass(frozen=True)
class TrapHolder:
    value: Trap


def test_stored_bytes_cannot_choose_a_class():
    data = pack(TrapHolder(Trap()))
    with pytest.raises(DamageError):
        unpack(Holder, data)
    assert Trap.made == 1
    assert unpack(Holder, pack(Holder((1, "a", None)))) == Holder((1, "a", None))


def test_a_class_may_be_renamed_and_a_changed_field_changes_the_layout():
    before, renamed, changed = (
        make_dataclass(name, [(field, Floats)])
        for name, field in (("Old", "means"), ("New", "means"), ("Old", "medians"))
    )
    data = pack(before(np.arange(3.0)))
    assert b"Old" not in data and b"means" not in data
    assert unpack(renamed, data).means.tolist() == [0, 1, 2]
    assert layout(before) == layout(renamed) != layout(changed)
