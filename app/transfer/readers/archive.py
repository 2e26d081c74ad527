"""The files in a zip and in the zips inside it, opened within limits and never written to disk."""

import io
import re
import unicodedata
import zipfile
import zlib

from app.transfer.limits import ANY_SIZE, MAX_UNZIPPED_BYTES, MAX_ZIP_ENTRIES, MEGABYTE, unreadable

_PART = re.compile(r"(?:.*/)?[^/]*(?:part-\d+|export)[^/]*\.zip", re.IGNORECASE)
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, RuntimeError, OverflowError)
_MAX_DEPTH = 3
_IN_PARTS = "Export without files and images, or one database at a time."


class Archive:
    def __init__(self, data: bytes) -> None:
        self.files: dict[str, tuple[zipfile.ZipFile, zipfile.ZipInfo]] = {}
        self._entries = 0
        self._unzipped = 0
        self._open(data, depth=1)

    def read(self, name: str) -> bytes:
        return self._read(*self.files[name])

    def _open(self, data: bytes, depth: int) -> None:
        self._entries += data.count(b"PK\x01\x02")  # Counted first, because opening parses them all.
        if self._entries > MAX_ZIP_ENTRIES:
            raise unreadable(f"The zip holds more than {MAX_ZIP_ENTRIES:,} files.", _IN_PARTS)
        try:
            folder = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE as error:
            raise unreadable("The zip is damaged or cut off.", "Download it again.") from error
        entries = [e for e in folder.infolist() if not e.is_dir() and not _is_litter(e.filename)]
        only_zips = all(entry.filename.lower().endswith(".zip") for entry in entries)
        for entry in entries:
            if depth < _MAX_DEPTH and (only_zips or (depth == 1 and _PART.fullmatch(entry.filename[-300:]))):
                self._open(self._read(folder, entry), depth + 1)
            else:
                self.files[unicodedata.normalize("NFC", entry.filename)] = (folder, entry)

    def _read(self, folder: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
        self._unzipped += entry.file_size
        if self._unzipped > MAX_UNZIPPED_BYTES:
            hint = f"{_IN_PARTS} {ANY_SIZE} Unpack it first."
            raise unreadable(f"The zip unpacks to more than {MAX_UNZIPPED_BYTES // MEGABYTE} MB.", hint)
        # Only these two methods can be unpacked a bounded piece at a time.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise unreadable("The zip uses an unusual compression method.", "Import the zip as it was exported.")
        try:
            with folder.open(entry) as file:
                return file.read(entry.file_size + 1)
        except _DAMAGE as error:
            raise unreadable(
                f"The zip is damaged or has a password: {entry.filename[-80:]} cannot be unpacked.",
                "Download it again.",
            ) from error


def _is_litter(name: str) -> bool:
    return "__MACOSX/" in name or name.rpartition("/")[2].startswith(("._", ".DS_Store"))
