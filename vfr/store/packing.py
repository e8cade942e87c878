"""Frozen dataclasses of arrays as bytes, and back.

The bytes are a CRC-32, then MessagePack. Unpacking builds only the classes that the caller's type
names, so stored bytes can never choose what code runs.
"""

import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any, TypeVar, get_args, get_type_hints

import msgspec
import numpy as np

from vfr.store.database import DamageError

Packed = TypeVar("Packed")


def pack(value: Any) -> bytes:
    body = msgspec.msgpack.encode(_plain(value))
    return zlib.crc32(body).to_bytes(4) + body


def unpack(kind: type[Packed], data: Any) -> Packed:
    if (
        not isinstance(data, bytes)
        or zlib.crc32(body := memoryview(data)[4:]).to_bytes(4) != data[:4]
    ):
        raise DamageError("a checksum is wrong")
    try:
        value = _built(msgspec.msgpack.decode(body), _classes_under(kind))  # type: ignore[arg-type]
    except (KeyError, TypeError, ValueError) as error:
        raise DamageError(f"a stored {kind.__name__} cannot be read") from error
    if not isinstance(value, kind):
        raise DamageError(f"something else is stored in place of a {kind.__name__}")
    return value


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        parts = {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
        return {"class": type(value).__name__, "fields": parts}
    if isinstance(value, np.ndarray):
        return {"dtype": value.dtype.str, "shape": value.shape, "data": value.tobytes()}
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _built(plain: Any, classes: Mapping[str, Any]) -> Any:
    match plain:
        case {"class": name, "fields": dict(parts)}:
            return classes[name](**{key: _built(part, classes) for key, part in parts.items()})
        case {"dtype": dtype, "shape": shape, "data": data}:
            return np.frombuffer(data, dtype).reshape(shape)
        case list():
            return tuple(_built(each, classes) for each in plain)
    return plain


@cache
def _classes_under(hint: Any) -> dict[str, Any]:
    """Every dataclass that a value of this type can hold."""
    if isinstance(hint, type) and is_dataclass(hint):
        classes, inner = {hint.__name__: hint}, tuple(get_type_hints(hint).values())
    else:
        classes, inner = {}, get_args(hint)
    for each in inner:
        classes |= _classes_under(each)
    return classes
