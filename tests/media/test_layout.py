"""The container parsers that are our own take any bytes. See scripts/fuzz_containers.py."""

import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clips import corrupt
from vfr.media import sections
from vfr.media.layout import ELEMENTS, Layout

SEEDS = (
    *("h264.mkv", "no-duration.webm", "mjpeg.avi", "fragmented.mp4", "h264.flv"),
    *("mpeg1.mpg", "mpeg2.vob", "h264.ts"),
)


def check_parsers(path, data):
    """They end, raise nothing, and a chain that reaches the end of a file reaches its middle."""
    path.write_bytes(data)
    for name in ELEMENTS:
        assert Layout(path, name).reaches(len(data) // 2) >= Layout(path, name).reaches(len(data))
        # FFmpeg may give a position past the end of a file that is cut.
        Layout(path, name).reaches(2**70)
    # No mutation would get past a checksum, so the tables are also offered with sound ones.
    path.write_bytes(data + b"".join(map(packet_of, data.split(b"G")[:20])))
    starts = [start for start, _ in sections.transport_sections(path)]
    assert starts == sorted(set(starts))


def packet_of(data, programme=1):
    """A transport packet with a table of programmes or of streams, whose body is `data`."""
    body = data[1:170]
    head = [data[0] % 2 * 2 if data else 0, 0xB0, len(body) + 9, 0, programme, 0xC1, 0, 0]
    table = bytes(head) + body
    crc = zlib.crc32(table.translate(sections._MIRRORED)) ^ 0xFFFFFFFF
    checksum = crc.to_bytes(4, "little").translate(sections._MIRRORED)
    return (b"G\x40\0\x10\0" + table + checksum).ljust(188, b"\xff")


@pytest.mark.parametrize("data", [b"\xec\x01" + b"\xfe" * 7, b"\0\0\0\x01moof" + b"\xff" * 8])
def test_a_size_that_no_file_system_can_seek_to(data, tmp_path):
    check_parsers(tmp_path / "input", data)


def test_tables_that_share_a_packet_make_no_empty_section(tmp_path):
    tables = [packet_of(bytes([1, 0xE1, 0, 0xF0, 0, 0x1B, 0xE1, pid, 0xF0, 0])) for pid in b"123"]
    check_parsers(tmp_path / "input", b"G" + b"".join(table[1:26] for table in tables))


@given(data=st.binary(max_size=300))
def test_any_bytes(tmp_path_factory, data):
    check_parsers(tmp_path_factory.getbasetemp() / "any-bytes", data)


@pytest.mark.parametrize("name", SEEDS)
def test_corrupt_containers(name, video, tmp_path):
    for seed in range(20):
        check_parsers(tmp_path / "input", corrupt(video(name).read_bytes()[:4000], seed))


@pytest.mark.parametrize("chunk", [199, 2**22])
def test_a_stream_is_split_at_each_change_and_only_there(video, tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(sections, "_CHUNK", chunk)
    names = "h264.ts", "h264.ts", "mpeg2.ts", "h264.ts"
    (tmp_path / "a.ts").write_bytes(b"".join(video(name).read_bytes() for name in names))
    ends = np.cumsum([video(name).stat().st_size for name in names])
    starts = [start for start, _ in sections.transport_sections(tmp_path / "a.ts")]
    assert starts == pytest.approx([0, *ends[1:3]], abs=188)


def test_programmes_side_by_side_are_one_section(tmp_path):
    def streams(programme):
        return packet_of(bytes([1, 0xE1, 0, 0xF0, 0, 0x1B, 0xE1, programme, 0xF0, 0]), programme)

    programmes = packet_of(bytes([0, 0, 1, 0xF0, 1, 0, 2, 0xF0, 2]))
    (tmp_path / "a.ts").write_bytes((programmes + streams(1) * 2 + streams(2)) * 3)
    assert sections.transport_sections(tmp_path / "a.ts") == {sections.WHOLE: 2}
