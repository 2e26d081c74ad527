"""Lets mypy check writes against the tables' own declarations, so that no column is declared twice."""

from mypy.nodes import ARG_NAMED_OPT, ComparisonExpr, StrExpr
from mypy.plugin import Plugin
from mypy.types import FunctionLike, Instance, get_proper_type

WRITERS = ("app.db.sql.Transaction", "app.db.transactions.Change")
WRITES = {f"{writer}.{method}" for writer in WRITERS for method in ("insert", "update")}
TASK = "app.db.tables.tasks.Task"
TASK_WRITER = "app/tasks/rules/writing.py"
# These are never loaded by an ORM session, so nothing would save an assignment.
NEVER_ASSIGNED = ("app.db.tables.tasks.", "app.db.tables.runs.", "app.db.tables.history.")


class StorePlugin(Plugin):
    def get_method_signature_hook(self, fullname):
        return columns_as_keywords if fullname in WRITES else None

    def get_method_hook(self, fullname):
        return refuse_unknown_word if fullname.endswith((".__eq__", ".__ne__")) else None

    def get_attribute_hook(self, fullname):
        return refuse_assignment if fullname.startswith(NEVER_ASSIGNED) else None


def columns_as_keywords(context):
    """In `insert(Table, **values)` and `update(Table, row, **values)`, the values are that table's columns."""
    signature = context.default_signature
    named = get_proper_type(context.api.get_expression_type(context.args[0][0]))
    if not (isinstance(named, FunctionLike) and named.is_type_obj()):
        return signature
    table = named.type_object()
    if table.fullname == TASK:
        if not context.api.path.endswith(TASK_WRITER):
            context.api.fail("Write a task with change_task or add_tasks", context.context)
        return signature
    columns = {
        name: declared.args[0]
        for name, symbol in table.names.items()
        if isinstance(declared := get_proper_type(symbol.type), Instance) and declared.type.name == "Mapped"
    }
    table_type, *row, _ = signature.arg_types
    return signature.copy_modified(
        arg_types=[table_type, *(Instance(table, []) for _ in row), *columns.values()],
        arg_kinds=[*signature.arg_kinds[:-1], *(ARG_NAMED_OPT for _ in columns)],
        arg_names=[*signature.arg_names[:-1], *columns],
    )


def refuse_unknown_word(context):
    """These enums are strings too, so mypy alone would let `state == "doen"` pass."""
    comparison = context.context
    if isinstance(comparison, ComparisonExpr) and isinstance(word := comparison.operands[-1], StrExpr):
        # mypy tries a comparison both ways round, so the enum may be the receiver or the argument.
        for side in map(get_proper_type, (context.type, *context.arg_types[0])):
            is_enum = isinstance(side, Instance) and side.type.has_base("app.db.enums.Word")
            if is_enum and word.value.upper() not in side.type.enum_members:
                context.api.fail(f"{word.value!r} is not a {side.type.name}", comparison)
    return context.default_return_type


def refuse_assignment(context):
    if context.is_lvalue:
        context.api.fail("Assigning to a row saves nothing: use change_task or update", context.context)
    return context.default_attr_type


def plugin(version):
    return StorePlugin
