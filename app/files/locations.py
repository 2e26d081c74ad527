"""Removing the location from videos, TIFF and raw photos.

Unlike other images, these cannot be saved again without loss. So the bytes that give a place are overwritten where
they lie, and everything else stays as it was.
"""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from mmap import mmap
from pathlib import Path

# Most raw formats are TIFF inside, some under a signature of their own. The last two are Fujifilm's, and MP4 or MOV.
_SIGNATURE = re.compile(
    rb"II[*U]\x00|MM\x00\*|IIR[OS].\x00|MMOR\x00|FUJIFILMCCD-RAW|[\x00\x01]...(?:ftyp|moov|mdat|wide)", re.DOTALL
)
_TIFF_HEADER = re.compile(rb"II|MM")
_EXIF = re.compile(rb"Exif\x00\x00(?=II\*\x00|MM\x00\*)")  # Of a preview inside the file.
_CANON_GPS = re.compile(rb"CMT4(?=II\*\x00|MM\x00\*)")  # In CR3, a TIFF that holds nothing else.
_GPS_TAG = 0x8825
_LAST_TAG_IN_GPS = 0x1F
_TYPES = range(1, 14)
_BYTES_OF_TYPE = {3: 2, 4: 4, 5: 8, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
_ENTRY = "HHII"  # Tag, type, count, and the value or its offset.
_ENTRY_BYTES = 12
# Real files stay far below these, which bound the work on any other.
_MOST_FOUND, _MOST_PAGES, _MOST_ENTRIES, _LONGEST_VALUE = 16, 64, 500, 1000

_PLACES = (
    # Phones give a video's place in ISO 6709, such as +51.5007-000.1246+012.000/.
    re.compile(rb"([+-]\d\d\.\d{2,15}+[+-]\d{2,3}\.\d{2,15}+[\w.+-]{0,40}+/)"),
    # XMP, as an attribute or an element.
    re.compile(rb""":G(?:PS|ps)(?:Dest)?(?:Latitude|Longitude|Altitude|Coordinates)(?:=["']|>)([^"'<]{1,100})"""),
)
_3GPP_PLACE = re.compile(rb"loci\x00\x00\x00\x00")


def remove_location(path: Path) -> None:
    """Any other kind of file is left alone."""
    with path.open("r+b") as file:
        if not _SIGNATURE.match(file.read(16)):
            return
        with mmap(file.fileno(), 0) as data:
            _blank_gps_directories(data)
            _blank_3gpp_boxes(data)
            for pattern in _PLACES:
                for start, end in (match.span(1) for match in pattern.finditer(data)):
                    data[start:end] = b" " * (end - start)


def _blank_gps_directories(data: mmap) -> None:
    headers = [0] if _TIFF_HEADER.match(data) else []
    for header in headers + _ends_of(_EXIF, data):
        with suppress(struct.error):  # An offset that leads out of the file.
            tiff = _Tiff(data, header)
            for page in islice(tiff.pages(), _MOST_PAGES):
                if gps := next((value for tag, _, _, value in tiff.entries(page) if tag == _GPS_TAG), None):
                    tiff.blank_gps(gps)
    for header in _ends_of(_CANON_GPS, data):
        with suppress(struct.error):
            tiff = _Tiff(data, header)
            for page in islice(tiff.pages(), 1):
                tiff.blank_gps(page)


def _blank_3gpp_boxes(data: mmap) -> None:
    """Each becomes a `free` box of the same size, which players skip."""
    for end in _ends_of(_3GPP_PLACE, data):
        start = end - len(b"sizeloci\0\0\0\0")
        size = int.from_bytes(data[start : start + 4])
        if start > 0 and end - start < size <= min(_LONGEST_VALUE, len(data) - start):
            data[start + 4 : start + size] = b"free".ljust(size - 4, b"\0")


def _ends_of(pattern: re.Pattern[bytes], data: mmap) -> list[int]:
    return [match.end() for match in islice(pattern.finditer(data), _MOST_FOUND)]


def _is_gps_directory(entries: list[tuple[int, ...]]) -> bool:
    """An editor may copy a directory's offset and not the directory, so that the offset leads into the pixels."""
    sound = {tag for tag, kind, count, _ in entries if kind in _TYPES and count <= _LONGEST_VALUE}
    return sum(tag <= _LAST_TAG_IN_GPS for tag in sound) > len(entries) / 2  # Some cameras add entries of their own.


class _Tiff:
    """A directory is a count, its entries and the next one's offset. Offsets count from the header."""

    def __init__(self, data: mmap, header: int) -> None:
        self._data, self._header = data, header
        self._order = "<" if data[header : header + 2] == b"II" else ">"

    def pages(self) -> Iterator[int]:
        """The offset of each one's directory."""
        (offset,) = self._read("I", 4)
        while offset:
            yield offset
            (count,) = self._read("H", offset)
            (offset,) = self._read("I", offset + 2 + count * _ENTRY_BYTES)

    def entries(self, directory: int) -> list[tuple[int, ...]]:
        (count,) = self._read("H", directory)
        return [self._read(_ENTRY, directory + 2 + at * _ENTRY_BYTES) for at in range(min(count, _MOST_ENTRIES))]

    def blank_gps(self, directory: int) -> None:
        """It becomes a directory with no entries."""
        entries = self.entries(directory)
        if not _is_gps_directory(entries):
            return
        for _, kind, count, offset in entries:
            if 4 < (size := count * _BYTES_OF_TYPE.get(kind, 1)) <= _LONGEST_VALUE:  # A shorter one is in its entry.
                self._zero(offset, size)
        self._zero(directory, 2 + len(entries) * _ENTRY_BYTES)

    def _read(self, layout: str, offset: int) -> tuple[int, ...]:
        return struct.unpack_from(self._order + layout, self._data, self._header + offset)

    def _zero(self, offset: int, size: int) -> None:
        span = slice(self._header + offset, self._header + offset + size)
        self._data[span] = bytes(len(self._data[span]))
