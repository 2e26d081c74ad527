"""Install conda-forge packages: `python -m app.local.download PREFIX SPEC...`.

It runs as a process of its own, so that the solver's memory is given back afterwards.
"""

import asyncio
import sys
import tempfile
from pathlib import Path

from rattler import Client, Gateway, VirtualPackage, install, solve


async def download(prefix: Path, specs: list[str]) -> None:
    client = Client.default_client(timeout=120)
    prefix.mkdir()
    with tempfile.TemporaryDirectory(dir=prefix) as scratch:
        gateway = Gateway(cache_dir=Path(scratch, "index"), client=client)
        records = await solve(["conda-forge"], specs, gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, Path(scratch, "packages"), show_progress=False, client=client)


if __name__ == "__main__":
    asyncio.run(download(Path(sys.argv[1]), sys.argv[2:]))
