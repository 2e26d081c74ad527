"""Workspaces with years behind them, written in bulk."""

import random
from dataclasses import dataclass
from datetime import timedelta
from itertools import accumulate, product
from pathlib import Path

from psycopg import ClientCursor

from app.accounts.tokens import add_connection
from app.accounts.workspaces import add_member, create_workspace, person_by_email
from app.change import change
from app.core.actors import Caller
from app.core.ids import new_id
from app.db import search_index
from app.db.enums import MemoryKind
from app.db.pool import connect
from app.db.sql import transaction
from app.db.tables.history import Memory
from app.db.transactions import Change
from app.dispatch import call
from app.projects.operations import ProjectFields, add_project
from app.tasks.rules.writing import rebuild_derived

COMMON, RARE = "invoice", "zeppelin"
# The first has only a person's tasks, the second needs review, and the third has none.
PROJECTS = ["Support", "Audit", "Empty", "Api", "Web", "Billing", "Mobile", "Data", "Infra", "Docs", "Growth"]
_TEXTS = 997
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstv" for vowel in "aeiou"]
_WORDS = [COMMON, "deploy", "migration", "test", "cache", "login"] + [
    "".join(parts) for parts in random.Random(0).sample(list(product(_SYLLABLES, repeat=3)), 8000)
]
_ZIPF = list(accumulate(1 / rank for rank in range(3, len(_WORDS) + 3)))
# A report of 20 KB on each twentieth task.
_FILES = """
    WITH added AS (
        INSERT INTO files (id, workspace_id, task, attached_to, name, size, sha256, media_type, encoding,
            secrets_removed, author_id, author, created_at)
        SELECT 'f_' || %(ws)s || '_' || n, %(ws)s, 20 * n - 9, 'task', 'report.md', length(data),
            encode(sha256(data), 'hex'), 'text/plain', 'utf-8', 0, %(agent)s, 'Agent 1', %(now)s
        FROM generate_series(1, %(count)s) n, convert_to(repeat(E'All is well today.\\n\\n', 1000), 'UTF8') data
        RETURNING id)
    INSERT INTO file_chunks (file_id, variant, position, workspace_id, data)
    SELECT id, 'original', 0, %(ws)s, convert_to(repeat(E'All is well today.\\n\\n', 1000), 'UTF8') FROM added
"""


@dataclass(frozen=True)
class Seeded:
    """A workspace, and the numbers of its landmarks in seed.sql."""

    workspace_id: int
    size: int

    @property
    def hub(self) -> int:
        """In Backlog. A fiftieth of the board depends on it, and so does the chain."""
        return self.size * 7 // 10 + 1

    @property
    def epic(self) -> int:
        """A fiftieth of the board is its subtasks."""
        return self.hub + 1

    @property
    def chain(self) -> range:
        return range(self.size * 78 // 100 + 1, self.size * 88 // 100 + 1)

    @property
    def subtask(self) -> int:
        return self.size * 91 // 100


def prose(chance: random.Random, length: int) -> str:
    return " ".join(chance.choices(_WORDS, cum_weights=_ZIPF, k=length)).capitalize()


def add_neighbours(count: int = 200) -> None:
    """Many tiny workspaces, so that the planner's average one is nothing like the largest."""
    chance = random.Random(1)
    for _ in range(count):
        with transaction() as sql:
            dibs = Caller(create_workspace(sql, "Neighbour"))
        call(dibs, "create_project", {"name": "Home"})
        tasks = [{"title": prose(chance, 5), "columnId": "Todo", "projectId": "Home"} for _ in range(5)]
        call(dibs, "bulk_create_tasks", {"tasks": tasks})


def vacuum() -> None:
    """What autovacuum would have done over the years."""
    with connect() as connection:
        connection.execute("VACUUM ANALYZE")


def seeded(size: int) -> Seeded:
    """`size` is a multiple of 100."""
    with transaction() as sql:
        board = Seeded(create_workspace(sql, f"Board of {size}"), size)
    with change(Caller(board.workspace_id)) as c:
        owner = add_member(c, person_by_email(c, f"owner-{size}@example.com", "Owner"), "owner")
        colleague = add_member(c, person_by_email(c, f"colleague-{size}@example.com", "Colleague"), "member")
        agents = [add_connection(c, owner, f"Agent {n}", "full") for n in range(1, 5)]
        projects = [add_project(c, ProjectFields(name=name, needsReview=name == "Audit")).id for name in PROJECTS]
        # Every reference is right by construction, and the word index is far quicker built than added to.
        (word_index,) = c.values(str, "SELECT pg_get_indexdef('search_texts_words'::regclass)")
        cursor = ClientCursor(c.connection)
        cursor.execute("SET LOCAL session_replication_role = replica; SET LOCAL work_mem = '128MB'")
        cursor.execute("DROP INDEX search_texts_words")
        pool = _write_texts(c, min(size, _TEXTS))
        _remember(c, size // 20, projects[3:])
        landmarks = {"size": size, "hub": board.hub, "epic": board.epic, "chain": board.chain.start}
        cast = {"colleague": colleague, "agents": agents, "projects": projects}
        cursor.execute(
            Path(__file__).with_suffix(".sql").read_text(),
            c.known | landmarks | cast | {"pool": pool, "last_event": c.workspace.last_event},
        )
        cursor.execute(word_index)
        rebuild_derived(c)
        cursor.execute(_FILES, c.known | {"count": size // 20, "agent": agents[0]})
        c.workspace.last_task = size
        c.workspace.last_event += size * 10
    _get_busy(board, Caller(board.workspace_id, agents[0]))
    return board


def _write_texts(c: Change, count: int) -> int:
    """Titles, descriptions of up to 6 KB, and notes, for seed.sql to deal out."""
    chance = random.Random(2)
    titles = [prose(chance, 5) for _ in range(count)]
    notes = [prose(chance, 20) for _ in range(count)]
    descriptions = ["\n\n".join(prose(chance, 40) for _ in range(20 if n % 50 == 11 else n % 4)) for n in range(count)]
    c.defer("CREATE TEMP TABLE texts (text int, title text, description text, note text) ON COMMIT DROP")
    for n, (title, description, note) in enumerate(zip(titles, descriptions, notes, strict=True)):
        c.defer(
            "INSERT INTO texts VALUES (%(n)s, %(a)s, nullif(%(b)s, ''), %(c)s)", n=n, a=title, b=description, c=note
        )
        search_index.index(c, "task", "task", -1 - n, title, description)
        for kind in ("comment", "receipt"):
            search_index.index(c, kind, kind, -1 - n, "", note)
    c.flush()
    return count


def _remember(c: Change, count: int, projects: list[str]) -> None:
    chance = random.Random(3)
    for n in range(count):
        memory = c.insert(
            Memory,
            id=new_id("m"),
            workspace_id=c.workspace.id,
            project_id=projects[n % len(projects)],
            kind=MemoryKind.LEARNING if n % 5 else MemoryKind.DECISION,
            trigger=prose(chance, 5),
            content=prose(chance, 25),
            author="Agent 1",
            created_at=c.now - timedelta(days=1095) * (1 - n / count),
        )
        search_index.index(c, "memory", memory.id, None, memory.trigger or "", memory.content)
    c.flush()


def _get_busy(board: Seeded, agent: Caller) -> None:
    """The present, through the product itself: a sprint, live runs, and items in the Inbox."""
    call(agent, "create_sprint", {"name": "Sprint 79"})
    call(agent, "start_sprint", {"sprintId": "Sprint 79"})
    for n in range(12):
        fields = {"title": f"Moor the {RARE} at mast {n}", "sprintId": "Sprint 79", "resources": [f"src/mast{n}/"]}
        task = call(agent, "create_task", fields)["task"]
        lease = {"leaseToken": call(agent, "start_task", {"id": task["id"], "ttlSeconds": 7200})["leaseToken"]}
        if n < 2:
            call(agent, "request_input", lease | {"question": "Which mast?", "options": ["North", "South"]})
        elif n < 4:
            call(agent, "complete_task", lease | {"outcome": "Moored.", "needsReview": True})
