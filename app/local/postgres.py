"""The embedded Postgres."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import quote

from app.db.outages import DATA_VARIABLE, LEAST_FREE_BYTES, PROGRAMS_VARIABLE
from app.local.child import Child
from app.local.failure import Failure
from app.local.folder import SOCKETS, DataFolder, rename_durably
from app.local.programs import installed
from app.local.unprivileged import give_ownership, run_as, seen_from_inside

MAJOR = "18"  # Part of the stored format: a cluster opens only under the version that made it.
LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
ENV = {"PATH": "/usr/bin:/bin", "LC_ALL": LOCALE, "TZ": "UTC"}

SETTINGS = {
    "listen_addresses": "",
    "fsync": "on",
    "synchronous_commit": "on",
    # On macOS, every other method leaves a commit in the drive's own cache, which a power cut empties.
    **({"wal_sync_method": "fsync_writethrough"} if sys.platform == "darwin" else {}),
    "max_connections": "200",
    # Queries are short: compiling them or sharing them out costs more than running them.
    "jit": "off",
    "max_parallel_workers_per_gather": "0",
    "random_page_cost": "1.1",
    # A queue's tables change shape within seconds, and plans must follow.
    "autovacuum_naptime": "5s",
    "autovacuum_vacuum_scale_factor": "0.05",
    "autovacuum_analyze_scale_factor": "0.05",
    # No replica follows this server, and its data fits in memory: three idle helper processes less.
    "max_logical_replication_workers": "0",
    "io_method": "sync",
    "log_checkpoints": "off",
    # A failed statement's details can quote what users wrote.
    "log_error_verbosity": "terse",
}


def postgres_programs() -> Path:
    return installed(f"postgresql {MAJOR}.*")


def cluster_path(folder: DataFolder) -> Path:
    return folder.path / "postgres" / MAJOR


def database_url(folder: DataFolder) -> str:
    return f"postgresql://dibs@/dibs?host={quote(str(folder.sockets))}&port=5432"


def is_embedded(folder: DataFolder, url: str) -> bool:
    return (folder.path / "run" / "sockets").is_symlink() and url == database_url(folder)


def postgres_environment(folder: DataFolder) -> dict[str, str]:
    """Our address, with the shell's libpq variables emptied: PGHOSTADDR alone would lead to another server."""
    watched = {DATA_VARIABLE: str(folder.path / "postgres"), PROGRAMS_VARIABLE: str(postgres_programs() / "postgres")}
    return {name: "" for name in os.environ if name.startswith("PG")} | watched | {"DATABASE_URL": database_url(folder)}


def postgres_is_ready(folder: DataFolder) -> bool:
    try:
        lines = (cluster_path(folder) / "postmaster.pid").read_text().splitlines()
        return len(lines) > 7 and lines[4] == str(folder.sockets) and lines[7].strip() == "ready"
    except FileNotFoundError:
        return False


def postgres(folder: DataFolder) -> Child:
    """Postgres on a held folder, not yet started. The first call makes the cluster."""
    _check_free_space(folder)
    programs, cluster = postgres_programs(), cluster_path(folder)
    if not cluster.exists():
        _create(folder, programs, cluster)
    give_ownership(cluster)
    cluster.chmod(0o700)
    settings = {**SETTINGS, "unix_socket_directories": str(folder.sockets)}
    return Child(
        "Postgres",
        [
            programs / "postgres",
            "-D",
            seen_from_inside(cluster),
            *(f"--{k}={v}" for k, v in settings.items()),
        ],
        folder.pid_file("postgres"),
        cwd=cluster,
        env=ENV,
        log=folder.log("postgres"),
        ready=lambda: postgres_is_ready(folder),
        before_start=lambda: _prepare_start(folder),
        stop_signal=signal.SIGINT,  # Postgres's fast shutdown; SIGTERM would wait for every client.
        stop_seconds=30,
        exclusive=True,
        # Python holds its interpreter lock while it sends a query, so pushing it off its core stalls every thread.
        batch_scheduled=True,
        run_as=run_as(),
    )


def _check_free_space(folder: DataFolder) -> None:
    if shutil.disk_usage(folder.subfolder("postgres")).free < LEAST_FREE_BYTES:
        raise Failure(f"The disk that holds {folder.path} is full: free some space there.")


def _prepare_start(folder: DataFolder) -> None:
    _check_free_space(folder)
    postgres_programs()  # Downloads them again, if the cache was deleted since the last start.
    _forget_last_start(folder)


def _forget_last_start(folder: DataFolder) -> None:
    # Our lock has shown that the last server is gone. Postgres judges by process id, and would refuse
    # to start if a new process had the old id, as is common in containers and after a reboot.
    # The lock says nothing of a server started by hand, whose sockets are elsewhere: its file stays.
    pid_file = cluster_path(folder) / "postmaster.pid"
    if pid_file.exists() and f"\n{SOCKETS}".encode() in pid_file.read_bytes().split(b"\n", 3)[-1]:
        pid_file.unlink()
    (folder.sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)


def _create(folder: DataFolder, programs: Path, cluster: Path) -> None:
    if others := [path.name for path in folder.subfolder("postgres").iterdir() if path.name.isdigit()]:
        raise Failure(
            f"The data in {folder.path} is for Postgres {others[0]} and this release runs {MAJOR}: "
            "take a backup with the release that wrote it, and restore that into a new folder."
        )
    for interrupted in cluster.parent.glob("draft-*"):
        shutil.rmtree(interrupted, ignore_errors=True)
    draft = Path(tempfile.mkdtemp(prefix="draft-", dir=cluster.parent))  # Renamed only when whole.
    give_ownership(draft)
    # Builtin collation keeps indexes valid across system upgrades. The private socket is the access rule.
    options = ["--encoding=UTF8", "--locale-provider=builtin", "--builtin-locale=C.UTF-8", "--auth=trust"]
    steps = [
        ([str(programs / "initdb"), "--username=dibs", "--no-instructions", *options], b""),
        ([str(programs / "postgres"), "--single", "postgres"], b"CREATE DATABASE dibs\n"),
    ]
    env = {**ENV, "PGDATA": seen_from_inside(draft)}
    with folder.log("postgres").open("ab") as log:
        for command, script in steps:
            step = subprocess.run(command, input=script, cwd=draft, env=env, stdout=log, stderr=log, **run_as())
            if step.returncode:
                raise Failure(f"Could not create the database; Postgres's messages are in {log.name}.")
    rename_durably(draft, cluster)
