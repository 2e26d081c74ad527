"""Trello's CSV export."""

import re

from app.transfer.backlog import Backlog, Item
from app.transfer.options import Options
from app.transfer.readers.amounts import number
from app.transfer.readers.dates import Dates
from app.transfer.readers.table import Table, split
from app.transfer.readers.trello_json import label_name, stage
from app.transfer.readers.words import set_priority, yes_or_no

_COLOUR = re.compile(r"\(((?:green|yellow|orange|red|purple|blue|sky|lime|pink|black|null)(?:_dark|_light)?)\)$")
_SHORT_LINK = re.compile(r"https://trello\.com/c/(\w+)")
_ONLY_COUNTED = {"Comment Count": "comments", "Checklist Item Total Count": "checklist items"}


def recognises(table: Table) -> bool:
    return bool(table.find("Card Name") and table.find("Card ID"))


def read(table: Table, backlog: Backlog, options: Options) -> None:
    backlog.source = "Trello"
    dates = Dates(backlog, options, table.values("Due Date", "Start Date", "Last Activity Date"))
    table.take("title", table.find("Card Name"))
    for row in table.task_rows(backlog, "Card ID"):
        link = _SHORT_LINK.match(row.get("Card URL"))
        item = Item(
            row.where,
            title=row.get("title"),
            ref=row.get("Card ID"),
            key=link[1] if link else "",
            description=row.get("Card Description"),
            status=row.get("List Name"),
            stage=stage(row.get("List Name"), bool(yes_or_no(row.get("Due Complete")))),
            archived=bool(yes_or_no(row.get("Archived"))),
            labels=[_label(text) for text in split(row.get("Labels"))],
            assignees=split(row.get("Members")),
            project=row.get("Board Name"),
            details={"Link": link[0] if link else ""},
        )
        item.add_section("Attachments", "\n".join(f"- <{url}>" for url in split(row.get("Attachment Links"))))
        set_priority(backlog, item, row.get("priority"))
        item.due = dates.due(item, row.get("Due Date"))
        dates.note_start(item, row.get("Start Date"))
        backlog.add(item)
    for column, things in _ONLY_COUNTED.items():
        if count := sum(int(number(row.get(column)) or 0) for row in table.rows):
            backlog.warnings.append(f"Trello's CSV counts {count:,} {things} but omits them. Its JSON export has them.")
    table.take("Attachment Count")
    table.take("Checklist Item Completed Count")
    table.report_unread(backlog)


def _label(text: str) -> str:
    colour = _COLOUR.search(text)
    return label_name(text[: colour.start()].strip(), colour[1]) if colour else text
