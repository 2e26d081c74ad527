"""A folder of tasks as the zip that an import takes."""

import io
import os
import zipfile
from pathlib import Path

from app.transfer.limits import MAX_UNZIPPED_BYTES, too_large

_ENDINGS = (".md", ".markdown", ".csv", "config.yml")


def zipped(folder: Path) -> bytes:
    """Only files that can hold tasks are sent. Of a repository that uses Backlog.md, that is its backlog folder."""
    backlogs = (folder / name for name in ("backlog", ".backlog"))
    root = next((backlog for backlog in backlogs if (backlog / "tasks").is_dir()), folder)
    out, size = io.BytesIO(), 0
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for directory, subfolders, names in os.walk(root):
            subfolders[:] = sorted(name for name in subfolders if not name.startswith(".") and name != "node_modules")
            for path in (Path(directory, name) for name in sorted(names) if name.lower().endswith(_ENDINGS)):
                if path.is_file() and not path.is_symlink():
                    if (size := size + path.stat().st_size) > MAX_UNZIPPED_BYTES:
                        raise too_large()
                    archive.write(path, str(path.relative_to(root)).encode(errors="replace").decode())
    return out.getvalue()
