# SPDX-License-Identifier: GPL-2.0-or-later
"""Takes a run's file apart and builds new ones, from docs/session-format.md alone."""

import ctypes
import struct
import zlib
from pathlib import Path
from typing import Any, Iterable, Iterator

DESCRIPTION, NAMES, CHUNK, REMARKS, END, MARKS = range(1, 7)
HEADER = struct.Struct("<4sHHIII")
HEADER_SIZE = HEADER.size + 4

zstd = ctypes.CDLL("libzstd.so.1")
for function in (zstd.ZSTD_compress, zstd.ZSTD_decompress, zstd.ZSTD_findFrameCompressedSize):
    function.restype = ctypes.c_ssize_t


def convert(function: Any, source: bytes, room: int, *arguments: int) -> bytes:
    out = ctypes.create_string_buffer(room)
    size = function(out, ctypes.c_size_t(room), source, ctypes.c_size_t(len(source)), *arguments)
    assert size >= 0
    return ctypes.string_at(out, size)


def plain(*numbers: int) -> bytes:
    out = bytearray()
    for number in numbers:
        while number >= 0x80:
            out.append(number & 0x7f | 0x80)
            number >>= 7
        out.append(number)
    return bytes(out)


def deltas(*differences: int) -> bytes:
    return plain(*((number << 1 ^ number >> 63) % 2**64 for number in differences))


def block(kind: int, *columns: bytes) -> tuple[int, int, bytes]:
    """Its type, raw size and payload."""
    frames = [convert(zstd.ZSTD_compress, column, len(column) * 101 // 100 + 64, 1)
              for column in columns]
    return kind, sum(map(len, columns)), b"".join(frames)


def join(blocks: Iterable[tuple[int, int, bytes]], version: int = 1) -> bytes:
    out = bytearray()
    for sequence, (kind, raw_size, payload) in enumerate(blocks):
        header = HEADER.pack(b"\x89OPM", version, kind, sequence, raw_size, len(payload))
        out += header + struct.pack("<I", zlib.crc32(header + payload)) + payload
    return bytes(out)


def write_session(directory: Path, runs: Iterable[bytes]) -> None:
    session = directory / "samples" / "current"
    session.mkdir(parents=True)
    for number, run in enumerate(runs, 1):
        (session / f"run-{number:06}.opmux").write_bytes(run)


def stored_blocks(run: bytes) -> Iterator[bytes]:
    """Yields each block's bytes."""
    while run:
        size = HEADER_SIZE + HEADER.unpack_from(run)[-1]
        yield run[:size]
        run = run[size:]


def split(run: bytes) -> Iterator[tuple[int, list[bytes]]]:
    """Yields each block's type and columns."""
    for stored in stored_blocks(run):
        _, _, kind, _, raw_size, _ = HEADER.unpack_from(stored)
        payload, columns = stored[HEADER_SIZE:], []
        while payload:
            size = zstd.ZSTD_findFrameCompressedSize(payload, ctypes.c_size_t(len(payload)))
            columns.append(convert(zstd.ZSTD_decompress, payload[:size], raw_size))
            payload = payload[size:]
        yield kind, columns
