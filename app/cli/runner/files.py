"""A task's files on their way to the command, and a receipt's files on their way back."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from urllib.parse import unquote, urlsplit

from app.cli.failures import Exit, Json, Refused
from app.cli.files.cleaning import without_secrets
from app.cli.runner.context import Run
from app.cli.runner.preparing import copied_files


@contextmanager
def files_on_disk(run: Run) -> Iterator[Json]:
    """The `files` of the command's input. Their folder is outside the worktree, so that no patch can have them."""
    if "files" not in run.started.get("briefing", {}):
        yield {}
        return
    with TemporaryDirectory(prefix="dibs-files-") as folder:
        yield {"filesFolder": folder, "files": _download_all(run, Path(folder))}


def _download_all(run: Run, folder: Path) -> list[Json]:
    server, handed = run.runner.server, []
    for file in run.with_retries(lambda: server.pages(f"/tasks/{run.task}/files", "files", {}))["files"]:
        path = folder / Path(file["name"]).name
        if path.exists():  # This file system treats two of the names as the same.
            path = folder / f"{file['id']}-{path.name}"
        try:
            run.with_retries(partial(_download, run, file["id"], path))
        except Refused as refusal:
            if refusal.code != "not_found":
                raise
            path.unlink()  # A person has just removed it.
        else:
            handed.append(file | {"path": str(path)})
    return handed


def _download(run: Run, file_id: str, path: Path) -> None:
    with path.open("wb") as out:
        run.runner.server.download(f"/files/{file_id}", out)


def attach_artifacts(run: Run, root: Path, subfolder: str = "", in_patch: Collection[str] = ()) -> None:
    """Attach the receipt's `file` artifacts that lie under `root`. The command must have stopped."""
    root = root.resolve()
    patched = {root / path for path in in_patch}
    seen: set[Path] = set()
    listed = run.with_retries(lambda: run.runner.server.pages(f"/runs/{run.id}/file-artifacts", "artifacts", {}))
    for uri in (artifact["uri"] for artifact in listed["artifacts"]):
        try:
            path = _find(uri, root / subfolder, root)
            if path in patched or path in seen:
                continue
            seen.add(path)
            _refuse_private(run, path, root)
            _send(run, path)
        except Refused as refusal:
            if refusal.kind in (Exit.UNREACHABLE, Exit.TRY_LATER):
                raise
            run.say(f"did not attach {uri}: {refusal.message}")
        # The last of these errors is raised for a loop of symbolic links.
        except (OSError, ValueError, RuntimeError) as error:
            run.say(f"did not attach {uri}: {getattr(error, 'strerror', None) or error}")


def _find(uri: str, working_folder: Path, root: Path) -> Path:
    """With every link followed, since one inside the worktree may lead anywhere."""
    given = unquote(urlsplit(uri).path) if uri.startswith("file://") else uri
    path = working_folder / given if (working_folder / given).exists() else root / given
    if not (path := path.resolve()).is_relative_to(root):
        raise ValueError("it is outside the worktree")
    return path


def _refuse_private(run: Run, path: Path, root: Path) -> None:
    if any(part.lower() == ".git" for part in path.relative_to(root).parts):
        raise ValueError("it is git's own")
    if repository := run.runner.repository:
        originals = copied_files(repository)
        copies = [root / file.relative_to(repository.root) for file in originals]
        copies += [file for pattern in repository.config.copy for file in root.glob(pattern)]
        # Compare inodes, so that neither a hard link nor different letter case gets round the check.
        places = (path, *(parent for parent in path.parents if parent.is_relative_to(root)))
        if any(place.samefile(file) for file in (*originals, *copies) if file.exists() for place in places):
            raise ValueError("it is one of the `copy` files")


def _send(run: Run, path: Path) -> None:
    name = path.name.encode(errors="replace").decode()
    with _opened(path) as source, without_secrets(source, name, run.redactor) as content:
        uploaded = run.with_retries(lambda: run.runner.server.upload("/files", content, {"name": name}))
    run.say(f"attached {run.call_as_runner('/runs/files', fileId=uploaded['file']['id'])['file']['name']}")


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    """Only an ordinary file: reading a pipe or a device might never end."""
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            raise ValueError("it is not an ordinary file")
        yield file
