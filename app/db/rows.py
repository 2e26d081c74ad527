"""Turning what Postgres returns into a table's class or a dataclass, matching columns to fields by name."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping, Sequence
from enum import Enum
from functools import cache, lru_cache
from operator import itemgetter
from typing import TypeVar, cast, get_args, get_origin, get_type_hints

from sqlalchemy import DefaultClause
from sqlalchemy import inspect as mapper_of

from app.db.tables.base import Base

T = TypeVar("T")
Row = TypeVar("Row", bound=Base)
Values = Sequence[object]


def load(row_type: type[T], columns: tuple[str, ...], rows: Sequence[Values]) -> list[T]:
    """A column that the type needs and the statement lacks is an error. Other columns are ignored."""
    make: Callable[[Values], T] = _maker(row_type, columns)  # type: ignore[arg-type, assignment]
    return [make(row) for row in rows]


def first_column(value_type: type[T], rows: Sequence[Values]) -> list[T]:
    """Without the nulls."""
    values = [row[0] for row in rows if row[0] is not None]
    if issubclass(value_type, Enum):
        return [value_type(value) for value in values]
    checked = [value for value in values if isinstance(value, value_type)]
    if len(checked) < len(values):
        raise TypeError(f"The statement gives {type(values[0]).__name__}, not {value_type.__name__}.")
    return checked


def new_row(table: type[Row], values: Mapping[str, object]) -> Row:
    """A row as it will be once inserted: these values, and the table's constant defaults."""
    row = object.__new__(_untracked(table))
    assign(row, {**{name: default() for name, default in _defaults(table).items()}, **values})
    return row


def assign(row: Base, values: Mapping[str, object]) -> None:
    """Change a row in memory only."""
    fields = vars(row)
    fields.update(values)
    for name, enum in _enum_fields(type(row)):
        if (value := values.get(name)) is not None and not isinstance(value, enum):
            fields[name] = enum(value)


def _untracked(table: type[Row]) -> type[Row]:
    return cast(type[Row], _plain_subclass(table))


@cache
def _plain_subclass(table: type[Base]) -> type:
    """The table's class with plain attributes. No session sees these rows, and the ORM's tracking slows each read."""
    columns = dict.fromkeys(attribute.key for attribute in mapper_of(table).column_attrs)
    return type(table.__name__, (table,), {"__abstract__": True, **columns})


@lru_cache(maxsize=2048)
def _maker(row_type: type, columns: tuple[str, ...]) -> Callable[[Values], object]:
    if issubclass(row_type, Base):
        return _table_maker(row_type, columns)
    if not dataclasses.is_dataclass(row_type):
        raise TypeError(f"{row_type.__name__} is neither a table nor a dataclass.")
    hints = get_type_hints(row_type)
    fields = [field for field in dataclasses.fields(row_type) if field.init]
    optional = {field.name for field in fields if (field.default, field.default_factory) != (dataclasses.MISSING,) * 2}
    readers = {
        field.name: _field_reader(row_type, field.name, hints[field.name], columns)
        for field in fields
        if field.name in columns or field.name not in optional
    }
    if len(readers) == len(fields) and not any(field.kw_only for field in fields):
        in_order = list(readers.values())  # Keywords would take twice as long for each row of a list.
        return lambda values: row_type(*[read(values) for read in in_order])
    pairs = list(readers.items())
    return lambda values: row_type(**{name: read(values) for name, read in pairs})


def _table_maker(table: type[Base], columns: tuple[str, ...]) -> Callable[[Values], Base]:
    needed = [attribute.key for attribute in mapper_of(table).column_attrs if not attribute.deferred]
    if missing := [name for name in needed if name not in columns]:
        raise TypeError(f"A {table.__name__} needs every column, and the statement lacks {', '.join(missing)}.")
    enums = [(name, _members(enum)) for name, enum in _enum_fields(table)]

    row_class = _untracked(table)

    def make(values: Values) -> Base:
        row = object.__new__(row_class)
        fields = vars(row)
        fields.update(zip(columns, values, strict=True))
        for name, members in enums:
            fields[name] = members[fields[name]]
        return row

    return make


def _field_reader(row_type: type, name: str, hint: object, columns: tuple[str, ...]) -> Callable[[Values], object]:
    """A field that is itself a table's row, or a dataclass, is made from the same columns."""
    if isinstance(hint, type) and (issubclass(hint, Base) or dataclasses.is_dataclass(hint)):
        return _maker(hint, columns)
    if name not in columns:
        raise TypeError(f"A {row_type.__name__} needs the column {name}, and the statement lacks it.")
    place = {column: place for place, column in enumerate(columns)}[name]
    if enum := _enum_in(hint):
        members = _members(enum)
        return lambda values: members[values[place]]
    return itemgetter(place)


def _members(enum: type[Enum]) -> dict[object, Enum | None]:
    """By stored value. Calling the enum would cost several times as much."""
    return {None: None, **{member.value: member for member in enum}}


@cache
def _enum_fields(table: type) -> list[tuple[str, type[Enum]]]:
    hints = {name: hint for each in table.__mro__ for name, hint in inspect.get_annotations(each).items()}
    return [(name, enum) for name, hint in hints.items() if (enum := _enum_in(hint))]


def _enum_in(hint: object) -> type[Enum] | None:
    """The enum in `State`, `State | None` or `Mapped[State | None]`."""
    if isinstance(hint, type) and issubclass(hint, Enum):
        return hint
    inner = () if get_origin(hint) in (list, dict) else get_args(hint)
    return next(filter(None, map(_enum_in, inner)), None)


@cache
def _defaults(table: type[Base]) -> dict[str, Callable[[], object]]:
    defaults: dict[str, Callable[[], object]] = {}
    for column in mapper_of(table).columns:
        if isinstance(column.server_default, DefaultClause):
            default = column.server_default.arg
            if isinstance(default, str):
                defaults[column.name] = default.__str__
            elif str(default).isdigit():
                defaults[column.name] = int(str(default)).__int__
            elif str(default) in _CONSTANTS:
                defaults[column.name] = _CONSTANTS[str(default)]
    return defaults


_CONSTANTS: dict[str, Callable[[], object]] = {"false": lambda: False, "true": lambda: True, "'{}'": list}
