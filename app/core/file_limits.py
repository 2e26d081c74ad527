"""How large an attached file may be. The client uses this too, so it imports only the standard library."""

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 25 * MEGABYTE
MAX_FILES_OF_TASK = 1000
MAX_PIXELS = 80_000_000
TOO_LARGE = f"is larger than {MAX_FILE_BYTES // MEGABYTE} MB, which is the most that a file may be."
TOO_LARGE_HINT = "Compress it, split it, or put it elsewhere and give a link."


def size_in_words(size: int) -> str:
    for unit, name in ((1024 * MEGABYTE, "GB"), (MEGABYTE, "MB"), (1024, "KB")):
        if size >= unit:
            return f"{size / unit:.1f}".removesuffix(".0") + f" {name}"
    return "1 byte" if size == 1 else f"{size} bytes"
