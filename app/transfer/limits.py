"""How much one import takes, and the refusal for a file that cannot be imported."""

from app.core.refusals import Refusal, invalid

MEGABYTE = 1024 * 1024
MAX_FILE_BYTES = 100 * MEGABYTE
MAX_UNZIPPED_BYTES = 300 * MEGABYTE
MAX_ZIP_ENTRIES = 200_000
MAX_TASKS = 100_000
MAX_COLUMNS = 5_000
MAX_NAME = 200
ANY_SIZE = "An export of Dibs, of any size, goes through `dibs admin import` on the server."


def unreadable(message: str, hint: str, field: str = "file") -> Refusal:
    """`field` is the import option that would fix the problem, if there is one."""
    return invalid(field, message, hint)


def too_many_tasks() -> Refusal:
    return unreadable(
        f"The file holds more than {MAX_TASKS:,} tasks.", f"Import it in parts, such as by project. {ANY_SIZE}"
    )


def too_large() -> Refusal:
    return unreadable(
        f"The file is larger than {MAX_FILE_BYTES // MEGABYTE} MB.",
        f"Zip it (up to {MAX_UNZIPPED_BYTES // MEGABYTE} MB unpacked), or export it in parts. {ANY_SIZE}",
    )
