"""Whatever the product gains must be measured too."""

from flask import Flask

from app.cli.entry import COMMANDS
from app.dispatch import OPERATIONS
from benchmarks.scale.pages import UNMEASURED


def missed_operations(reached: set[str]) -> list[str]:
    return sorted(OPERATIONS.keys() - reached)


def missed_pages(site: Flask, reached: set[str]) -> list[str]:
    routes = site.url_map.bind("localhost")
    seen = {routes.match(path, return_rule=True)[0].rule for path in reached if path.startswith("/")}
    pages = {rule.rule for rule in site.url_map.iter_rules() if "GET" in (rule.methods or ())}
    return sorted(page for page in pages - seen - {"/", "/settings"} if not page.startswith(UNMEASURED))


def missed_commands(reached: set[str]) -> list[str]:
    clients = {f"dibs {name}" for title, names in COMMANDS.items() if title != "Run the server" for name in names}
    return sorted(clients - reached)
