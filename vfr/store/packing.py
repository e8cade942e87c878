"""Derived values as bytes: frozen dataclasses of arrays, such as any scorer's model.

The bytes are a CRC-32, then MessagePack. They name no class and no field: a record is its fields
in order, after its number among the classes that the caller's type can hold. So stored bytes can
never choose what code runs. Whoever stores them stamps them with that type's `layout`.
"""

import hashlib
import io
import zlib
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

import msgspec
import numpy as np

from vfr.records import Floats
from vfr.store.connection import DamageError


def pack(value: Any) -> bytes:
    classes = _classes_under(type(value))  # type: ignore[arg-type]

    def plain(part: Any) -> Any:
        if is_dataclass(part):
            values = [plain(getattr(part, field.name)) for field in fields(part)]
            return {"record": classes.index(type(part)), "fields": values}
        if isinstance(part, np.ndarray):
            return {"dtype": part.dtype.str, "shape": part.shape, "data": part.tobytes()}
        if isinstance(part, tuple | list):
            return list(map(plain, part))
        return part.item() if isinstance(part, np.generic) else part

    body = msgspec.msgpack.encode(plain(value))
    return zlib.crc32(body).to_bytes(4) + body


def unpack[Packed](kind: type[Packed], data: Any) -> Packed:
    def built(plain: Any) -> Any:
        match plain:
            case {"record": number, "fields": values}:
                record = _classes_under(kind)[number]  # type: ignore[arg-type]
                pairs = zip(fields(record), values, strict=True)
                return record(**{field.name: built(value) for field, value in pairs})
            case {"dtype": dtype, "shape": shape, "data": data}:
                return np.frombuffer(data, dtype).reshape(shape)
        return tuple(map(built, plain)) if isinstance(plain, list) else plain

    if not isinstance(data, bytes) or zlib.crc32(memoryview(data)[4:]).to_bytes(4) != data[:4]:
        raise DamageError("a checksum is wrong")
    try:
        return built(msgspec.msgpack.decode(memoryview(data)[4:]))
    except (LookupError, TypeError, ValueError) as error:
        raise DamageError(f"a stored {kind.__name__} cannot be read") from error


def layout(*kinds: type) -> str:
    """Differs when a field of any class under these is added, removed, renamed or moved."""
    names = [
        [field.name for field in fields(own)] for kind in kinds for own in _classes_under(kind)
    ]
    return hashlib.sha256(repr(names).encode()).hexdigest()[:12]


def as_npy(array: Floats | None) -> bytes | None:
    if array is None:
        return None
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@cache
def _classes_under(hint: Any) -> list[Any]:
    """Every dataclass that a value of this type can hold, itself first."""
    is_record = isinstance(hint, type) and is_dataclass(hint)
    inner = get_type_hints(hint).values() if is_record else get_args(hint)
    found = [hint] * is_record + [each for part in inner for each in _classes_under(part)]
    return list(dict.fromkeys(found))
