"""The docstring under a model's field is its description.

Pydantic's `use_attribute_docstrings` reads the source as each class is defined, which took a tenth of a start.
Only a schema needs them, so they are read when one is made.
"""

import ast
import inspect
from functools import cache
from itertools import pairwise
from pathlib import Path

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core.core_schema import ModelSchema


class DescribedSchema(GenerateJsonSchema):
    def model_schema(self, schema: ModelSchema) -> JsonSchemaValue:
        described, model = super().model_schema(schema), schema["cls"]
        for name, field in model.model_fields.items():
            if docstring := field_docstring(model, name):
                described["properties"][field.alias or name]["description"] = docstring
        return described


def field_docstring(model: type[BaseModel], name: str) -> str | None:
    declaring = next(cls for cls in model.__mro__ if name in inspect.get_annotations(cls))
    return _docstrings_in(inspect.getfile(declaring)).get((declaring.__name__, name))


@cache
def _docstrings_in(path: str) -> dict[tuple[str, str], str]:
    """By the names of the class and the field."""
    found = {}
    for node in ast.parse(Path(path).read_bytes()).body:
        if isinstance(node, ast.ClassDef):
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[node.name, name] = inspect.cleandoc(text)
    return found
