"""Images: each is measured, loses its location, and gets smaller copies. A program of its own does the work."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from threading import BoundedSemaphore

from app.core.dibs_launcher import python_module
from app.core.file_limits import MAX_PIXELS
from app.core.refusals import Refusal, invalid, unavailable

# Browsers draw these, and none of them can hold a script.
IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/avif")
SMALLER_COPY_TYPE = "image/webp"

_SIGNATURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|....ftyp(?:avi[fs]|hei[cxms]|m[is]f1)", re.DOTALL
)
_PROGRAM = "app.files.programs.prepare_image"
_TIMEOUT_SECONDS = 40
_HINT = "Save a smaller copy as PNG or JPEG, or attach it inside a zip."
# A large photo takes a few hundred megabytes while it is open.
_at_once = BoundedSemaphore(2)


@dataclass(frozen=True, slots=True)
class Picture:
    media_type: str
    width: int
    height: int
    was_converted: bool
    """It came as HEIC, which few browsers draw, and is a JPEG now."""


def prepare_image(original: Path, name: str) -> Picture | None:
    """None if the file is no image. It may be rewritten. Its smaller copies are left beside it, by variant."""
    with original.open("rb") as content:
        if not _SIGNATURE.match(content.read(16)):
            return None
    if not _at_once.acquire(timeout=_TIMEOUT_SECONDS):
        raise unavailable("Many images are being uploaded.")
    try:
        command = [*python_module(_PROGRAM), str(original), str(MAX_PIXELS)]
        ran = subprocess.run(command, capture_output=True, timeout=_TIMEOUT_SECONDS, check=True)
    except subprocess.SubprocessError as error:
        raise _refusal(f"{name} is an image that takes too much time or memory to open.") from error
    finally:
        _at_once.release()
    result = json.loads(ran.stdout)
    if isinstance(result, str):
        raise _refusal(f"{name} {result}")
    return Picture(**result) if result else None


def _refusal(message: str) -> Refusal:
    return invalid("file", message, _HINT)
