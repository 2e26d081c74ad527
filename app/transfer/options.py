"""What a person can tell an import that the file itself does not say."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from app.core.arguments import Name, WriteArgs

DateOrder = Literal["day-first", "month-first"]


class Options(WriteArgs):
    dry_run: bool = False
    """Report what would happen, and change nothing."""
    mapping: dict[Annotated[str, StringConstraints(max_length=200)], Name] = Field({}, max_length=500)
    """From a status in the file to a column, or to `dropped` or `skip`."""
    project: Name | None = None
    """Put every task in this project, which is made if there is none of that name."""
    column: Name | None = None
    """Where unfinished tasks go. The default is Backlog."""
    in_order: bool = False
    """Make each task of a Markdown plan wait for the one before it."""
    date_order: DateOrder | None = None
    time_zone: Name | None = None
    """For times that name none. The default is the workspace's."""
    encoding: Name | None = None
    title_column: Name | None = None
    databases: list[Name] = Field([], max_length=500)
    """Which databases of a Notion zip, or which sheets of a workbook, to read."""
