"""Pairing the packets of field-coded H.264, in which one frame may come as two.

The decoder must get both fields of a frame or neither, and only their headers tell them apart.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import av

type Packet = av.Packet[Any]

_SLICES, _SEQUENCE = (1, 5), 7  # types of NAL unit
_SLICE_HEAD, _SEQUENCE_HEAD = 16, 1024  # bytes that hold all that is read of each
_START_CODE = re.compile(rb"\x00\x00\x01")
_HIGH_PROFILES = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)


class _Sequence(NamedTuple):
    """What a sequence parameter set says of the start of a slice header."""

    has_fields: bool = False
    plane_bits: int = 0
    number_bits: int = 0


class _Field(NamedTuple):
    frame_number: int
    is_bottom: bool


class Fields:
    """Follows one stream's headers. Of a progressive stream it looks only at key frames."""

    def __init__(self, extradata: bytes) -> None:
        self._sequence = _Sequence()
        # MP4 and its kin put a length before each unit, and broadcast streams a start code.
        is_counted = len(extradata) > 8 and extradata[0] == 1
        self._length_bytes = extradata[4] % 4 + 1 if is_counted else 0
        with suppress(ValueError):
            for unit in _units(memoryview(extradata)[6 * is_counted :], 2 * is_counted):
                if unit[0] % 32 == _SEQUENCE:
                    self._sequence = _sequence(unit)

    @property
    def are_possible(self) -> bool:
        return self._sequence.has_fields

    def paired(self, packets: Iterable[Packet]) -> Iterator[list[Packet]]:
        """The packets of each frame. The first is given the duration of both."""
        waiting: list[Packet] = []
        partner = None
        for packet in packets:
            field = self._lone_field(packet)
            # A key frame never ends a pair that was begun in the group before.
            if waiting and field == partner and waiting[0].is_keyframe >= packet.is_keyframe:
                waiting[0].duration = (waiting[0].duration or 0) + (packet.duration or 0)
                yield [waiting.pop(), packet]
                continue
            if waiting:
                yield [waiting.pop()]
            if field:
                waiting, partner = [packet], _Field(field.frame_number, not field.is_bottom)
            else:
                yield [packet]
        if waiting:
            yield waiting

    def _lone_field(self, packet: Packet) -> _Field | None:
        """None if the packet holds a frame, both fields, or nothing that can be made out."""
        if not (self.are_possible or packet.is_keyframe):
            return None
        fields = set()
        with suppress(ValueError):
            for unit in _units(memoryview(packet), self._length_bytes):
                if unit[0] % 32 == _SEQUENCE:
                    self._sequence = _sequence(unit)
                elif unit[0] % 32 in _SLICES:
                    if not (field := self.are_possible and _field(unit, self._sequence)):
                        return None
                    fields.add(field)
        return fields.pop() if len(fields) == 1 else None


def _units(data: memoryview, length_bytes: int) -> Iterator[memoryview]:
    """The data from the start of each NAL unit on."""
    if not length_bytes:
        yield from filter(None, (data[found.end() :] for found in _START_CODE.finditer(data)))
        return
    while len(data) > length_bytes:
        yield data[length_bytes:]
        data = data[length_bytes + int.from_bytes(data[:length_bytes]) :]


class _Bits:
    """Reads the start of a NAL unit's payload. Raises ValueError past its end."""

    def __init__(self, unit: memoryview, most_bytes: int) -> None:
        payload = bytes(unit[1:most_bytes]).replace(b"\0\0\3", b"\0\0")
        self._value, self._left = int.from_bytes(payload), 8 * len(payload)

    def take(self, count: int) -> int:
        if count > self._left:
            raise ValueError("the header ends early")
        self._left -= count
        taken, self._value = divmod(self._value, 1 << self._left)
        return taken

    def golomb(self) -> int:
        zeros = self._left - self._value.bit_length()
        return self.take(2 * zeros + 1) - 1

    def signed(self) -> int:
        code = self.golomb()
        return (code + 1) // 2 if code % 2 else -code // 2

    def pass_over(self, codes: int) -> None:
        for _ in range(codes):
            self.golomb()


def _sequence(unit: memoryview) -> _Sequence:
    """H.264, 7.3.2.1.1."""
    bits, plane_bits = _Bits(unit, _SEQUENCE_HEAD), 0
    profile = bits.take(24) >> 16
    bits.pass_over(1)  # its id
    if profile in _HIGH_PROFILES:
        is_444 = bits.golomb() == 3
        plane_bits = 2 * bits.take(is_444)
        bits.pass_over(2)  # bit depths
        bits.take(1)
        for number in range((12 if is_444 else 8) * bits.take(1)):  # scaling lists
            scale = 8
            for _ in range((16 if number < 6 else 64) * bits.take(1)):
                if not (scale := (scale + bits.signed()) % 256):
                    break
    number_bits = bits.golomb() + 4
    match bits.golomb():  # how the order of pictures is counted
        case 0:
            bits.pass_over(1)
        case 1:
            bits.take(1)
            bits.pass_over(2)
            bits.pass_over(bits.golomb())
    bits.pass_over(1)  # reference frames
    bits.take(1)
    bits.pass_over(2)  # size
    return _Sequence(not bits.take(1), plane_bits, number_bits)


def _field(unit: memoryview, sequence: _Sequence) -> _Field | None:
    """H.264, 7.3.3."""
    bits = _Bits(unit, _SLICE_HEAD)
    bits.pass_over(3)  # first macroblock, type of slice, parameter set
    bits.take(sequence.plane_bits)
    number = bits.take(sequence.number_bits)
    return _Field(number, bool(bits.take(1))) if bits.take(1) else None
