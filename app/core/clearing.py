"""An edit changes only the fields that it gives, and empties those that it names in `clear`."""

from collections.abc import Sequence

from pydantic.alias_generators import to_camel

from app.core.arguments import Args
from app.core.refusals import invalid, set_and_cleared
from app.core.replies import Reply


def edited(args: Args, fields: set[str], clear: Sequence[str] | None, *, always: str) -> Reply:
    """The new values by their Python names, with None for those to empty. `always` is the field that must stay."""
    values = args.given(fields)
    clearable = {name.replace("_", ""): name for name in fields - {always}}
    for spelling in clear or []:
        name = clearable.get(spelling.replace("_", "").lower())
        if name is None:
            known = ", ".join(sorted(map(to_camel, clearable.values())))
            raise invalid("clear", f"{spelling} cannot be cleared.", f"Use any of: {known}.")
        if values.setdefault(name, None) is not None:
            raise set_and_cleared(spelling)
    return values
