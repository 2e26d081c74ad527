"""Where the web server of `dibs up` starts: it loads no more, and no more slowly, than it must."""

import gc
import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any


def defer(package: str) -> None:
    """Let its submodules be imported alone. The package itself loads when one of its own names is first used."""
    spec = find_spec(package)
    assert spec
    module = sys.modules[package] = module_from_spec(spec)

    def load(name: str) -> Any:
        assert spec.loader
        del vars(module)["__getattr__"]
        spec.loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = load


def main() -> None:
    gc.disable()  # What is loaded now stays for good, so collecting would only cost time.
    defer("mcp")  # Dibs uses two small modules of it. The package would bring a client and an ASGI server.
    arbiter = import_module("app.local.gunicorn_main").load()
    gc.freeze()
    gc.enable()
    arbiter.run()


if __name__ == "__main__":
    main()
