from app.core.arguments import Args
from app.http.schemas import full_schema


class Part(Args):
    part_name: str
    """What the part
    is called."""


class Order(Args):
    """Not any field's."""

    count: int = 1
    note: str = ""
    """For the packer."""
    colour: str = ""
    """Any."""


class LargeOrder(Order):
    colour: str = "black"
    parts: list[Part]
    """At least one."""


def test_a_fields_docstring_describes_it_when_inherited_or_nested_but_not_when_declared_again():
    fields = full_schema(LargeOrder)["properties"]
    described = {name: each["description"] for name, each in fields.items() if "description" in each}
    assert described == {"note": "For the packer.", "parts": "At least one."}
    assert fields["parts"]["items"]["properties"]["partName"]["description"] == "What the part\nis called."
