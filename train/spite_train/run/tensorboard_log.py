"""Metric rows as a TensorBoard event file.

The libraries that write these import torch when it is installed, and append in place, which a kill
can tear. Scalars need only the few fields that are encoded here.
"""

import functools
import struct
from collections.abc import Iterable

from spite_train.run.metrics import Row

_CASTAGNOLI = 0x82F63B78
_CRC_MASK_OFFSET = 0xA282EAD8
# Protocol buffer keys: a field's number and wire type.
_WALL_TIME, _STEP, _FILE_VERSION, _SUMMARY = b"\x09", b"\x10", b"\x1a", b"\x2a"
_VALUE, _TAG, _SIMPLE_VALUE = b"\x0a", b"\x0a", b"\x15"
_LARGEST_FLOAT32 = 3.4e38


def event_file(rows: Iterable[Row], start_time: float) -> bytes:
    events = [_WALL_TIME + struct.pack("<d", start_time) + _sized(_FILE_VERSION, b"brain.Event:2")]
    for row in rows:
        values = [_scalar(name, row[name]) for name in row if name not in ("step", "seconds")]
        time = _WALL_TIME + struct.pack("<d", start_time + row["seconds"])
        events.append(time + _STEP + _varint(int(row["step"])) + _sized(_SUMMARY, b"".join(values)))
    return b"".join(_checked(struct.pack("<Q", len(event))) + _checked(event) for event in events)


def _scalar(name: str, value: float) -> bytes:
    number = struct.pack("<f", max(-_LARGEST_FLOAT32, min(value, _LARGEST_FLOAT32)))
    return _sized(_VALUE, _sized(_TAG, name.encode(errors="replace")) + _SIMPLE_VALUE + number)


def _sized(key: bytes, content: bytes) -> bytes:
    return key + _varint(len(content)) + content


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _checked(content: bytes) -> bytes:
    """The content, then its masked CRC-32C."""
    crc = 0xFFFFFFFF
    for byte in content:
        crc = _crc_of_byte((crc ^ byte) & 0xFF) ^ crc >> 8
    crc ^= 0xFFFFFFFF
    return content + struct.pack("<I", ((crc >> 15 | crc << 17) + _CRC_MASK_OFFSET) & 0xFFFFFFFF)


@functools.cache
def _crc_of_byte(bits: int) -> int:
    for _ in range(8):
        bits = bits >> 1 ^ _CASTAGNOLI * (bits & 1)
    return bits
