"""Edits to a JSON settings file that leave every other byte as it was, comments included."""

import json
import re
from typing import Any, NamedTuple, cast

Route = tuple[str | int, ...]
_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = re.compile(rf"{_STRING}|(//[^\r\n]*|/\*.*?\*/|\A\ufeff)", re.DOTALL)
_TRAILING_COMMA = re.compile(rf"{_STRING}|(,)(?=\s*[\]}}])")
_BETWEEN = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    key: str | int
    start: int
    value: int
    end: int


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)


class JsonSettings:
    def __init__(self, text: str) -> None:
        self._newline = "\r\n" if "\r\n" in text else "\n"
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self._indent = indented[1] if indented else "  "
        self._become(text if _blanked(_COMMENT, text).strip() else text + "{}\n")
        if not isinstance(self._data, dict):
            raise ValueError("it does not hold a JSON object")

    def get(self, route: Route, default: Any = None) -> Any:
        found: Any = self._data
        for key in route:
            container: type = dict if isinstance(key, str) else list
            if not isinstance(found, container):
                raise ValueError(f"{'.'.join(map(str, route))} is not laid out as the client documents")
            try:
                found = cast(Any, found)[key]
            except KeyError:
                return default
        return found

    def put(self, route: Route, value: Any) -> None:
        """Set a value, making what leads to it. An index one past a list's end appends."""
        parent, key = route[:-1], route[-1]
        if self.get(parent) is None:
            self.put(parent, {key: value} if isinstance(key, str) else [value])
            return
        members, closing = self._members(parent)
        margin = self._newline + self._indent * len(route)
        written = self._written(value, margin)
        if present := next((member for member in reversed(members) if member.key == key), None):
            if self.get(route) != value:
                self._become(self.text[: present.value] + written + self.text[present.end :])
            return
        at = len(self.text[:closing].rstrip())
        head, tail = self.text[:at], self.text[at:]
        written = margin + (f"{json.dumps(key)}: " if isinstance(key, str) else "") + written
        if not members:
            tail = self._newline + self._indent * len(parent) + self.text[closing:]
        elif "," in self._uncommented[members[-1].end : closing]:
            written += ","
        else:
            head = f"{head[: members[-1].end]},{head[members[-1].end :]}"
        self._become(head + written + tail)

    def drop(self, route: Route) -> None:
        """Remove a value, and whatever held nothing else."""
        if self.get(route) is None:
            return
        members, closing = self._members(route[:-1])
        if len(members) == 1 and len(route) > 1:
            self.drop(route[:-1])
            return
        index = max(index for index, member in enumerate(members) if member.key == route[-1])
        gone = members[index]
        head, tail = self.text[: gone.start], self.text[gone.end :]
        if (comma := re.compile(r"\s*,").match(self._uncommented, gone.end, closing)) is not None:
            tail = self.text[gone.end : comma.end() - 1] + self.text[comma.end() :]
        elif index:
            at = self._uncommented.index(",", members[index - 1].end)
            head = head[:at] + head[at + 1 :]
        # The line break before it may be what ends a comment.
        before = len(self.text[: gone.start].rstrip()) - 1
        needed = self._uncommented[before] == " " and not re.match(r"[ \t]*[\r\n]", tail)
        self._become((head if needed else head.rstrip()) + tail)

    def _written(self, value: Any, margin: str) -> str:
        """Objects are spread over lines. A list stays on one line, so that each hook takes one line."""
        if not isinstance(value, dict) or not value:
            return json.dumps(value, ensure_ascii=False)
        inner = margin + self._indent
        members = (f"{inner}{json.dumps(key)}: {self._written(each, inner)}" for key, each in value.items())
        return f"{{{','.join(members)}{margin}}}"

    def _become(self, text: str) -> None:
        self.text = text
        self._uncommented = _blanked(_COMMENT, text)
        self._strict = _blanked(_TRAILING_COMMA, self._uncommented)
        self._data = json.loads(self._strict)

    def _members(self, route: Route) -> tuple[list[Member], int]:
        """The members of the object or list at `route`, and where its closing bracket stands."""
        opening = self._strict.index("{")
        if route:
            opening = [member for member in self._members(route[:-1])[0] if member.key == route[-1]][-1].value
        members: list[Member] = []
        decoder, at = json.JSONDecoder(), self._next(opening + 1)
        while self._strict[at] not in "]}":
            key, value = len(members), at
            if self._strict[opening] == "{":
                key, after = decoder.raw_decode(self._strict, at)
                value = self._next(after)
            members.append(Member(key, at, value, decoder.raw_decode(self._strict, value)[1]))
            at = self._next(members[-1].end)
        return members, at

    def _next(self, at: int) -> int:
        between = _BETWEEN.match(self._strict, at)
        return between.end() if between else at
