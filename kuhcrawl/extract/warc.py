"""Cuts a web archive (WARC, ISO 28500) into its records, and goes on after a damaged one.

warcio's own reader ends at the first damage, and refuses a file that was gzipped as a whole.
"""

import io
import re
import zlib
from base64 import b32encode
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha1
from typing import BinaryIO

PRIVATE_HEADER = "Kuhcrawl-Private"  # Marks the record of a page that was fetched with a login.

_PIECE_BYTES = 256 * 1024
_MAX_HEAD_BYTES = 64 * 1024
_GZIP_MARK = b"\x1f\x8b\x08"
_START = re.compile(rb"WARC/(?:1\.[01]|0\.1[78])\r?\n")
_EMPTY_LINE = re.compile(rb"\r?\n\r?\n")
_END = re.compile(rb"\r\n\r\n|[\r\n]+(?:WARC/|\0|\Z)")  # What must follow a record's block.
_LOST = b"\0lost\0"  # Stands where a part of a gzip file could not be unpacked.


@dataclass(frozen=True)
class Record:
    headers: dict[str, str]  # With lower-case names.
    block: bytes = b""
    problem: str | None = None  # "damaged" or "too_large". There is then no block.


_DAMAGED = Record({}, problem="damaged")


def read_records(file: BinaryIO, max_bytes: int) -> Iterator[Record]:
    """The records of a file that is plain, gzipped record by record, or gzipped as a whole. One is held at a time."""
    source = _Unpacked(file)
    was_damaged = False
    while True:
        has_skipped = source.skip_to_record()
        if has_skipped and not was_damaged:
            yield _DAMAGED
        if not source.buffer:
            return
        record = _next_record(source, max_bytes)
        was_damaged = record.problem == "damaged"
        yield record


def _next_record(source: "_Unpacked", max_bytes: int) -> Record:
    """Of a damaged record only the start is used up, since its length may be wrong and reach into the next ones."""
    source.fill(_MAX_HEAD_BYTES)
    head_end = _EMPTY_LINE.search(source.buffer, 0, _MAX_HEAD_BYTES)
    start = head_end.end() if head_end else 0
    fields = (line.partition(":") for line in source.buffer[:start].decode(errors="replace").split("\n"))
    headers = {name.lower(): value.strip() for name, _, value in reversed(list(fields))}
    length = headers.get("content-length", "")
    if length.isdecimal() and len(length) < 19 and int(length) <= source.most_bytes:
        end = start + int(length)
        if int(length) > max_bytes:
            source.drop(end)
            return Record(headers, problem="too_large")
        source.fill(end + 20)
        block = bytes(source.buffer[start:end])
        if _END.match(source.buffer, end, end + 20) and _has_digest(block, headers.get("warc-block-digest", "")):
            source.drop(end)
            return Record(headers, block)
    source.drop(1)
    return _DAMAGED


def _has_digest(block: bytes, digest: str) -> bool:
    """Nearly all archives use SHA-1 in Base32. Other digests are not checked."""
    name, _, value = digest.upper().partition(":")
    return name != "SHA1" or len(value) != 32 or b32encode(sha1(block).digest()).decode() == value


class _Unpacked:
    """The unpacked bytes of a file, with those that have been read but not used up in `buffer`."""

    def __init__(self, file: BinaryIO) -> None:
        self.buffer = bytearray()
        is_packed = file.read(2) == _GZIP_MARK[:2]
        size = file.seek(0, io.SEEK_END)
        file.seek(0)
        self.most_bytes = size * 1032 if is_packed else size  # Deflate packs no better than this.
        self._pieces = _unpacked(file) if is_packed else iter(lambda: file.read(_PIECE_BYTES), b"")

    def fill(self, size: int) -> None:
        while len(self.buffer) < size and (piece := next(self._pieces, None)) is not None:
            self.buffer += piece

    def drop(self, size: int) -> None:
        while size and self.buffer:
            dropped = min(size, len(self.buffer))
            del self.buffer[:dropped]
            size -= dropped
            self.fill(1)

    def skip_to_record(self) -> bool:
        """Returns whether anything but white space came before it. At the end of the file the buffer is empty."""
        has_skipped = False
        while True:
            self.fill(_PIECE_BYTES)
            found = _START.search(self.buffer)
            is_end = len(self.buffer) < _PIECE_BYTES
            skipped = found.start() if found else len(self.buffer) - (0 if is_end else 20)  # A start may be cut in two.
            has_skipped |= bool(self.buffer[:skipped].strip())
            del self.buffer[:skipped]
            if found or is_end:
                return has_skipped


def _unpacked(file: BinaryIO) -> Iterator[bytes]:
    """The content of each gzip member. After a damaged one, the next is found by its first bytes."""
    start: int | None = 0
    while start is not None:
        file.seek(start)
        try:
            yield from _member(file)
        except (zlib.error, EOFError):
            yield _LOST
            start = _find(file, _GZIP_MARK, start + 1)
        else:
            start = file.tell() - 1 if file.read(1) else None


def _member(file: BinaryIO) -> Iterator[bytes]:
    """It leaves the file at the member's end."""
    member = zlib.decompressobj(zlib.MAX_WBITS | 16)
    while not member.eof:
        packed = member.unconsumed_tail or file.read(16 * 1024)
        piece = member.decompress(packed, _PIECE_BYTES)
        if not (packed or piece):
            raise EOFError
        yield piece
    file.seek(-len(member.unused_data), io.SEEK_CUR)


def _find(file: BinaryIO, mark: bytes, position: int) -> int | None:
    while True:
        file.seek(position)
        piece = file.read(_PIECE_BYTES)
        if mark in piece:
            return position + piece.index(mark)
        if len(piece) < _PIECE_BYTES:
            return None
        position += len(piece) - len(mark)
