"""Writes the pages that derive from the code: `uv run python -m docs.generate`."""

from pathlib import Path

from app.core.actors import Scope
from app.core.catalogue import Operation
from app.core.settings import Settings
from app.dispatch import OPERATIONS
from app.http.field_docstrings import field_docstring
from app.http.mcp.prompts import PROMPTS
from app.http.schemas import Schema, full_schema
from app.notify.webhooks.events import HISTORY, NOTICES
from docs.commands import commands
from docs.limits import limits

DOCS = Path(__file__).parent
MARK = "<!-- The rest is written by `uv run python -m docs.generate`. -->"
_EVERYWHERE = {"idempotencyKey"}


def reference() -> str:
    lines = []
    for scope in Scope:
        lines += [f"## Scope `{scope.label}`" if scope is not Scope.OWNER else "## Scope `person`, owners only", ""]
        for operation in sorted(OPERATIONS.values(), key=lambda each: (not each.tool, each.name)):
            lines += _operation(operation) if operation.scope is scope else []
    return "\n".join([*lines, *_prompts(), *_webhook_events()])


def _prompts() -> list[str]:
    rows = [f"| `{name}` | `{each.argument}` | {each.description} |" for name, each in PROMPTS.items()]
    return ["## Prompts", "", "| Prompt | Argument | Does |", "|---|---|---|", *rows, ""]


def _webhook_events() -> list[str]:
    rows = [f"| `{name}` | {meaning} |" for name, meaning in NOTICES.items()]
    history = ", ".join(f"`{name}`" for name in HISTORY)
    return ["## Webhook events", "", "| Event | When |", "|---|---|", *rows, "", f"From history: {history}.", ""]


def _operation(operation: Operation) -> list[str]:
    schema = full_schema(operation.args)
    route = f"`{operation.method} /api/v1{operation.path}`" + ("" if operation.tool else ", REST only")
    rows = [
        f"| `{name}`{' (required)' if name in schema.get('required', []) else ''} | {_kind(each)} | {_notes(each)} |"
        for name, each in schema["properties"].items()
        if name not in _EVERYWHERE
    ]
    table = ["| Argument | Type | Notes |", "|---|---|---|", *rows, ""] if rows else []
    return [f"### {operation.name}", "", f"{route}. {operation.description}", "", *table]


def _kind(schema: Schema) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    if "items" in schema:
        return f"list of {_kind(schema['items'])}"
    if "properties" in schema:
        return "`{" + ", ".join(schema["properties"]) + "}`"
    return str(schema.get("type", "any"))


def _notes(schema: Schema) -> str:
    limits = {"maxLength": "Up to {:,} characters.", "maxItems": "Up to {:,}.", "maximum": "At most {:,.0f}."}
    stated = [text.format(schema[key]) for key, text in limits.items() if schema.get(key, 2**31 - 1) < 2**31 - 1]
    return " ".join([*schema.get("description", "").split(), *stated])


def settings() -> str:
    lines = ["| Variable | Default | Meaning |", "|---|---|---|"]
    for name, field in Settings.model_fields.items():
        default = "" if field.is_required() or field.default in (None, []) else f"`{str(field.default).lower()}`"
        meaning = " ".join((field_docstring(Settings, name) or "").split())
        lines.append(f"| `{field.validation_alias or 'DIBS_' + name.upper()}` | {default} | {meaning} |")
    return "\n".join([*lines, ""])


def pages() -> dict[Path, str]:
    """Each page's own introduction, followed by what is generated."""
    writers = {"reference.md": reference, "settings.md": settings, "commands.md": commands, "limits.md": limits}
    generated = {DOCS / name: write() for name, write in writers.items()}
    return {path: f"{path.read_text().partition(MARK)[0]}{MARK}\n\n{text}" for path, text in generated.items()}


if __name__ == "__main__":
    for page, content in pages().items():
        page.write_text(content)
