"""Trello's JSON export of a board, or of one card."""

from collections import defaultdict

from pydantic import JsonValue

from app.transfer.backlog import Backlog, Comment, Item, Stage
from app.transfer.options import Options
from app.transfer.readers.amounts import number
from app.transfer.readers.dates import Dates
from app.transfer.readers.records import Record, numbered
from app.transfer.readers.words import stage_of

_LEFT_OUT = {
    "idMembersVoted": "Votes",
    "stickers": "Stickers",
    "pluginData": "Power-Up data",
    "address": "Location",
}


def recognises(first: Record) -> bool:
    return (first.has("cards") and first.has("lists")) or (first.has("idList") and first.has("name"))


def read(values: list[JsonValue], backlog: Backlog, options: Options) -> None:
    backlog.source = "Trello"
    dates = Dates(backlog, options)
    for value in values:
        _Board(Record(value), backlog, dates).read()


def label_name(name: str, colour: str) -> str:
    return name or colour.replace("_", " ")


def stage(list_name: str, complete: bool) -> Stage:
    by_list = stage_of(list_name)
    return Stage.DONE if complete and by_list is Stage.OPEN else by_list


class _Board:
    def __init__(self, board: Record, backlog: Backlog, dates: Dates) -> None:
        self.backlog, self.dates = backlog, dates
        self.name = board.text("name") if board.has("cards") else ""
        self.cards: list[JsonValue] = board.list_of("cards") if board.has("cards") else [board.raw]
        self.lists, self.labels, self.members, self.fields = (
            {record.text("id"): record for record in board.records(name)}
            for name in ("lists", "labels", "members", "customFields")
        )
        self.checklists: dict[str, list[Record]] = defaultdict(list)
        for checklist in sorted(board.records("checklists"), key=_position):
            self.checklists[checklist.text("idCard")].append(checklist)
        self.actions: dict[str, list[Record]] = defaultdict(list)
        for action in reversed(board.records("actions")):
            if action.text("type") in ("commentCard", "copyCommentCard"):
                self.actions[action.record("data").record("card").text("id")].append(action)

    def read(self) -> None:
        cards = list(numbered(self.backlog, self.cards, "card"))
        cards.sort(key=lambda pair: (_position(self._list(pair[1])), _position(pair[1])))
        present = missing = 0
        for where, card in cards:
            item = self._item(where, card)
            self.backlog.add(item)
            present += len(item.comments)
            counted = number(card.record("badges").text("comments")) or 0
            missing += max(0, int(counted) - len(item.comments))
            self.backlog.left_out.update(name for key, name in _LEFT_OUT.items() if card.value(key))
        if missing:
            self.backlog.warnings.append(
                f"The file has only {present:,} of the cards' {present + missing:,} comments: "
                "Trello exports no more than a board's latest 1,000 actions."
            )

    def _list(self, card: Record) -> Record:
        return self.lists.get(card.text("idList")) or card.record("list")

    def _item(self, where: str, card: Record) -> Item:
        column = self._list(card)
        if self.lists and not column.raw:
            self.backlog.warn(where, "its list is not in the file.")
        labels = card.records("labels") or [self.labels[i] for i in card.texts("idLabels") if i in self.labels]
        item = Item(
            where,
            title=card.text("name"),
            ref=card.text("id"),
            key=card.text("shortLink"),
            description=card.text("desc"),
            status=column.text("name"),
            stage=stage(column.text("name"), card.flag("dueComplete")),
            archived=card.flag("closed") or column.flag("closed"),
            labels=[label_name(label.text("name"), label.text("color")) for label in labels],
            assignees=[_person(self.members[i]) for i in card.texts("idMembers") if i in self.members],
            project=self.name,
            details={"Link": card.text("shortUrl", "url")} | self._fields(card),
        )
        item.due = self.dates.due(item, card.text("due"))
        self.dates.note_start(item, card.text("start"))
        item.closed_at = self.dates.instant(item, "Completed", card.text("dateCompleted"))
        for checklist in self.checklists.get(item.ref) or card.records("checklists"):
            entries = sorted(checklist.records("checkItems"), key=_position)
            if not entries:
                self.backlog.left_out["Empty checklists"] += 1
            boxes = (f"- [{'x' if e.text('state') == 'complete' else ' '}] {e.text('name')}" for e in entries)
            item.add_section(checklist.text("name") or "Checklist", "\n".join(boxes))
        links = (f"- [{a.text('name', 'url')}]({a.text('url')})" for a in card.records("attachments"))
        item.add_section("Attachments", "\n".join(links))
        if any(attachment.flag("isUpload") for attachment in card.records("attachments")):
            self.backlog.left_out["Attached files (links to them are kept)"] += 1
        for action in self.actions.get(item.ref, []):
            at = self.dates.instant(item, "Comment date", action.text("date"))
            item.comments.append(
                Comment(action.record("data").text("text"), _person(action.record("memberCreator")), at)
            )
        return item

    def _fields(self, card: Record) -> dict[str, str]:
        values = {}
        for entry in card.records("customFieldItems"):
            field = self.fields.get(entry.text("idCustomField"), Record(None))
            chosen = (o for o in field.records("options") if o.text("id") == entry.text("idValue"))
            value = next(chosen, entry).record("value")
            values[field.text("name") or "Custom field"] = value.text("text", "number", "date", "checked")
        return values


def _position(record: Record) -> float:
    try:
        return float(record.text("pos"))
    except ValueError:
        return 0


def _person(member: Record) -> str:
    return member.text("fullName", "username")
