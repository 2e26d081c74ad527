"""JSON Schemas for arguments, flat enough for every MCP client: no references, unions or null defaults."""

from collections.abc import Collection
from typing import Any

from app.core.arguments import Args
from app.http.field_docstrings import DescribedSchema

Schema = dict[str, Any]

_NOISE = {"title", "default", "$defs"}
# A refusal names a limit when one is met, so a model need not read them all on every turn.
_NOT_FOR_MODELS = {
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minimum",
    "maximum",
    "additionalProperties",
}


def full_schema(model: type[Args]) -> Schema:
    schema = model.model_json_schema(schema_generator=DescribedSchema)
    flat = _flatten(schema, schema.get("$defs", {}), _NOISE)
    flat.pop("description", None)
    return flat


def tool_schema(
    model: type[Args], explained: set[tuple[str, str]], only: Collection[str] = (), omit: Collection[str] = ()
) -> Schema:
    """`explained` gathers the descriptions given so far: a list of tools says each only once."""
    flat = _flatten(full_schema(model), {}, _NOT_FOR_MODELS)
    for path in sorted({*model.unlisted, *omit}, reverse=True):
        within, _, name = path.rpartition(".")
        (flat["properties"][within]["items"] if within else flat)["properties"].pop(name, None)
    if only:
        flat["properties"] = {name: each for name, each in flat["properties"].items() if name in only}
    _explain_once(flat, explained)
    return flat


def _flatten(node: Schema, definitions: Schema, omit: set[str]) -> Schema:
    node = dict(node)
    if choices := node.pop("anyOf", None):
        return _flatten({**choices[0], **node}, definitions, omit)
    if reference := node.pop("$ref", None):
        target = {**definitions[reference.rsplit("/", 1)[1]]}
        target.pop("description", None)
        return _flatten({**target, **node}, definitions, omit)
    if "items" in node:
        node["items"] = _flatten(node["items"], definitions, omit)
    if "properties" in node:
        node["properties"] = {name: _flatten(each, definitions, omit) for name, each in node["properties"].items()}
    return {key: value for key, value in node.items() if key not in omit}


def _explain_once(node: Schema, explained: set[tuple[str, str]]) -> None:
    for name, each in node.get("items", node).get("properties", {}).items():
        if (description := each.get("description")) is not None:
            if (name, description) in explained:
                del each["description"]
            explained.add((name, description))
        _explain_once(each, explained)
