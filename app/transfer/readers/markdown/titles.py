"""What the line of a heading or list item says: its number, its title, and marks such as [P]."""

import re
from typing import NamedTuple

from app.transfer.readers.words import PLAN_WORDS, fold

PHASE_WORDS = "phase|stage|milestone|wave"
KEY_WORDS = f"{PHASE_WORDS}|task|step"
NUMBER = r"\d{1,5}(?:\.\d{1,4}){0,5}[a-z]?"
CODE = rf"(?-i:T-?|[A-Z]{{2,8}}-){NUMBER}"  # T012 or AUTH-3

_KEY = re.compile(
    rf"[^\w\[`]{{0,4}}(?P<named>(?:{KEY_WORDS}) #?(?:{CODE}|{NUMBER}|[A-Z](?=:|$)))(?:[ :.)–—-]+|$)"
    rf"|\[?(?P<code>(?-i:T-?|TASK-){NUMBER})\]?[ :.)–—-]+"
    rf"|\[?(?P<other>{CODE})(?:\]:?|:) +"
    # "2. Paint" and "2.1 Sand" have numbers. "2 coats" and "1.5 litres" do not.
    rf"|(?P<number>{NUMBER})(?:[.):] +|(?<=\d\.\d) +(?-i:(?![a-z]))|(?<=\.\d\d) +(?-i:(?![a-z])))",
    re.IGNORECASE,
)
_MARK = re.compile(r"\[(P|US\d{1,3})\] *")
_BOLD = re.compile(r"(`[^`]*`)|(?<![\w/*])\*\*(?=[^\s/*])(.{1,500}?)(?<![\s/])\*\*")
_TICK = re.compile(
    r"^[✅✔✓☑]\ufe0f? *| ?(?:[✅✔✓☑]\ufe0f?(?: \(?(?:done|completed?)\)?)?|[(\[](?:done|completed?)[)\]])$", re.I
)
_WORK = r"plan|tasks|task list|to[- ]?dos?|steps|checklist|backlog|roadmap|implementation|action items|phases"
# "Implementation steps" and "Plan: the shed" announce work. "How to write tasks" does not.
_ABOUT_WORK = re.compile(
    rf"^\W*(?:(?:\w+ )?(?:{_WORK}|changes|approach|solution|files to (?:modify|change))\W*(?:$|[(—–]|[:-] |for )"
    r"|implementation \w+$)|\b(?:plan|checklist|roadmap)\W*$",
    re.IGNORECASE,
)
# Manuals have these headings too.
_VAGUE_WORK = re.compile(r"\b(?:changes|approach|solution|implementation|next steps)\W*$", re.IGNORECASE)
_PLAN_NAME = re.compile(r"\b(?:plan|tasks|task list|to[- ]?dos?|backlog|roadmap|action items|phases)\b", re.IGNORECASE)
_RELEASE = re.compile(r"\W{0,3}v?\d{1,4}\.\d{1,4}\.\d{1,4}(?:\W*$|\]|.{0,12}\d{4}-\d\d-\d\d)")
_LONG_TITLE = 200
_FIRST_CLAUSE = re.compile(rf"(?:[^`(]|`[^`]{{0,200}}`|\([^()]{{0,200}}\)){{20,{_LONG_TITLE}}}?(?=[:.;] | [—–-] )")
_MAX_LINE = 10_000


class Title(NamedTuple):
    text: str
    key: str = ""
    marks: tuple[str, ...] = ()
    ticked: bool = False
    struck_out: bool = False

    @property
    def is_phase(self) -> bool:
        return self.key.lower().startswith(tuple(f"{word} " for word in PHASE_WORDS.split("|")))

    @property
    def is_step(self) -> bool:
        return self.key.lower().startswith("step ")

    @property
    def is_named(self) -> bool:
        """Whether its key calls it a piece of work, as "Step 2" and "T012" do and "2." does not."""
        return self.key[:1].isalpha()

    @property
    def is_about_work(self) -> bool:
        return bool(_ABOUT_WORK.search(self.text))

    @property
    def is_plainly_about_work(self) -> bool:
        return self.is_about_work and not _VAGUE_WORK.search(self.text)

    @property
    def names_a_plan(self) -> bool:
        """ "Tasks" does. "Steps" does not, since a how-to has steps too."""
        return self.is_about_work and bool(_PLAN_NAME.search(self.text))

    def is_exactly(self, kind: str) -> bool:
        return fold(self.text) in PLAN_WORDS[kind]

    def opens(self, kind: str) -> bool:
        """`kind` is a key of [plans] in words.toml."""
        return not self.is_named and fold(self.text).startswith(tuple(PLAN_WORDS[kind]))


def is_release(heading: str) -> bool:
    """Such as "1.2.0 / 2025-03-17" in a changelog."""
    return bool(_RELEASE.match(heading))


def shortened(text: str) -> str:
    """Agents put a whole paragraph on a checkbox's line. Its first clause makes the title."""
    if len(text) <= _LONG_TITLE:
        return text
    if clause := _FIRST_CLAUSE.match(text[:_LONG_TITLE]):
        return clause[0]
    return f"{text[:_LONG_TITLE].rpartition(' ')[0] or text[:_LONG_TITLE]}…"


def parse(line: str) -> Title:
    if len(line) > _MAX_LINE:
        return Title(line)
    text, ticks = _TICK.subn("", _BOLD.sub(lambda found: found[1] or found[2], line).strip())
    struck_out = text.startswith("~~") and text.endswith("~~")
    text, key, marks = text.strip("~") if struck_out else text, "", []
    while found := _MARK.match(text) or (not key and _KEY.match(text)):
        if found.re is _MARK:
            marks.append(found[1])
        else:
            key = found["named"] or found["code"] or found["other"] or found["number"]
        text = text[found.end() :]
    return Title(text.strip() or key, key, tuple(marks), bool(ticks), struck_out)
