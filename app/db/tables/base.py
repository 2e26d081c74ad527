"""What every table shares."""

from datetime import datetime
from typing import Annotated, Any, TypedDict

from sqlalchemy import (
    BigInteger,
    CheckConstraint,
    DateTime,
    Dialect,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    MetaData,
    Text,
    TextClause,
    TypeDecorator,
    text,
)
from sqlalchemy.dialects.postgresql import ARRAY, JSONB
from sqlalchemy.orm import DeclarativeBase, mapped_column

from app.db.enums import ColumnKind, Word

Json = dict[str, Any]


class BoardColumn(TypedDict):
    """One of a board's columns, as its workspace keeps them."""

    id: str
    name: str
    kind: ColumnKind


class Pause(TypedDict):
    """With neither id, it covers the workspace."""

    projectId: str | None
    runnerId: str | None
    reason: str | None
    by: str
    at: str


class Budget(TypedDict):
    """What may be spent in a day. With no project, it is the workspace's."""

    projectId: str | None
    costUsd: float | None
    tokens: int | None


class WordText(TypeDecorator[Word]):
    """An enum, stored as plain text."""

    impl = Text
    cache_ok = True

    def __init__(self, enum: type[Word]) -> None:
        super().__init__()
        self.enum = enum

    @property
    def python_type(self) -> type[Word]:
        return self.enum

    def process_result_value(self, value: str | None, dialect: Dialect) -> Word | None:
        return None if value is None else self.enum(value)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "%(table_name)s_pkey",
            "fk": "%(table_name)s_%(column_0_N_name)s_fkey",
            "uq": "%(table_name)s_%(column_0_N_name)s_key",
            "ix": "%(table_name)s_%(column_0_N_name)s_idx",
            "ck": "%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map = {  # noqa: RUF012
        str: Text,
        **{enum: WordText(enum) for enum in Word.__subclasses__()},
        datetime: DateTime(timezone=True),
        list[str]: ARRAY(Text),
        Json: JSONB(none_as_null=True),
        list[BoardColumn]: JSONB(none_as_null=True),
        list[Pause]: JSONB(none_as_null=True),
        list[Budget]: JSONB(none_as_null=True),
        list[Json]: JSONB(none_as_null=True),
    }


Key = Annotated[str, mapped_column(Text(collation="C"), primary_key=True)]
WorkspaceId = Annotated[int, mapped_column(BigInteger, ForeignKey("workspaces.id", ondelete="CASCADE"))]
Now = Annotated[datetime, mapped_column(server_default=text("dibs_now()"))]
Off = Annotated[bool, mapped_column(server_default=text("false"))]
Zero = Annotated[int, mapped_column(server_default=text("0"))]
Words = Annotated[list[str], mapped_column(ARRAY(Text), server_default=text("'{}'"))]
Ref = Annotated[str, mapped_column(Text(collation="C"))]
"""Another row's `Key`."""


def one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=f"{column}_known")


def of_task(column: str = "task") -> ForeignKeyConstraint:
    """The row goes when its task is purged."""
    return ForeignKeyConstraint(["workspace_id", column], ["tasks.workspace_id", "tasks.number"], ondelete="CASCADE")


def partial(name: str, *columns: str | TextClause, where: str, unique: bool = False, **options: Any) -> Index:
    return Index(name, *columns, unique=unique, postgresql_where=text(where), **options)
