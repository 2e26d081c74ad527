"""The files in a zip and in the zips inside it, opened within limits and never written to disk."""

import io
import re
import unicodedata
import zipfile
import zlib

from app.transfer.backlog import quoted
from app.transfer.limits import ANY_SIZE, MAX_UNZIPPED_BYTES, MAX_ZIP_ENTRIES, MEGABYTE, unreadable
from app.transfer.readers.text import decode

_PART = re.compile(r"(?:.*/)?[^/]*(?:part-\d+|export)[^/]*\.zip", re.IGNORECASE)
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)
_MAX_DEPTH = 3
# Exports shrink to between a fifth and a fiftieth of their size. Only filler shrinks much further.
_MAX_RATIO = 200
_ANY_RATIO_BYTES = 5 * MEGABYTE
_IN_PARTS = "Export without files and images, or one database at a time."


def is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


class Archive:
    def __init__(self, data: bytes) -> None:
        self.files: dict[str, tuple[zipfile.ZipFile, zipfile.ZipInfo]] = {}
        self._entries = 0
        self._unzipped = 0
        self._plausible_size = max(_ANY_RATIO_BYTES, _MAX_RATIO * len(data))
        self._open(data, depth=1)

    def read(self, name: str) -> bytes:
        return self._read(*self.files[name])

    def text(self, name: str, encoding: str | None = None) -> str:
        return decode(self.read(name), encoding, f"{quoted(name.rpartition('/')[2])} in the zip")

    def unpacked_size(self) -> int:
        """As the zip states it, up to what may be read from it."""
        stated = sum(entry.file_size for _, entry in self.files.values())
        return min(stated, self._plausible_size, MAX_UNZIPPED_BYTES)

    def _open(self, data: bytes, depth: int) -> None:
        self._entries += data.count(b"PK\x01\x02")  # Counted first, because opening parses them all.
        if self._entries > MAX_ZIP_ENTRIES:
            raise unreadable(f"The zip holds more than {MAX_ZIP_ENTRIES:,} files.", _IN_PARTS)
        try:
            folder = zipfile.ZipFile(io.BytesIO(data))
        except DAMAGE as error:
            raise unreadable("The zip is damaged or cut off.", "Download it again.") from error
        entries = [e for e in folder.infolist() if not e.is_dir() and not _is_macos_metadata(e.filename)]
        only_zips = all(entry.filename.lower().endswith(".zip") for entry in entries)
        for entry in entries:
            if depth < _MAX_DEPTH and (only_zips or (depth == 1 and _PART.fullmatch(entry.filename[-300:]))):
                self._open(self._read(folder, entry), depth + 1)
            else:
                self.files[unicodedata.normalize("NFC", entry.filename.replace("\\", "/"))] = (folder, entry)

    def _read(self, folder: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
        self._unzipped += entry.file_size
        if self._unzipped > MAX_UNZIPPED_BYTES:
            hint = f"{_IN_PARTS} {ANY_SIZE} Unpack it first."
            raise unreadable(f"The zip unpacks to more than {MAX_UNZIPPED_BYTES // MEGABYTE} MB.", hint)
        if self._unzipped > self._plausible_size:
            message = f"The zip unpacks to more than {_MAX_RATIO} times its size, which no export does."
            raise unreadable(message, "If it does hold tasks, unpack it and import the file inside.")
        # Only these two methods can be unpacked a bounded piece at a time.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise unreadable("The zip uses an unusual compression method.", "Import the zip as it was exported.")
        try:
            with folder.open(entry) as file:
                return file.read(entry.file_size + 1)
        except DAMAGE as error:
            raise unreadable(
                f"The zip is damaged or has a password: {entry.filename[-80:]} cannot be unpacked.",
                "Download it again.",
            ) from error


def _is_macos_metadata(name: str) -> bool:
    return "__MACOSX/" in name or name.rpartition("/")[2].startswith(("._", ".DS_Store"))
