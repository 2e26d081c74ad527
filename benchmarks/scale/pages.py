"""The pages of a signed-in owner."""

from benchmarks.scale.agents import SEARCH_MS
from benchmarks.scale.files import a_plan, file_pages
from benchmarks.scale.reviews import a_review
from benchmarks.scale.seed import COMMON, RARE
from benchmarks.scale.visit import Growth, Visit

# Nothing that these read grows with the board, or they are not pages at all.
UNMEASURED = (
    *(
        "/.well-known/",
        "/oauth/",
        "/assets/",
        "/sw",
        "/manifest",
        "/offline",
        "/port-pass",
        "/live",
        "/healthz",
        "/readyz",
        "/metrics",
    ),
    *("/welcome/", "/sign-in", "/reset/", "/forgot", "/join/", "/pair", "/unsubscribe/", "/settings/phone/code"),
    *("/settings/transfer/<upload_id>", "/settings/transfer/export"),  # The commands import and export do their work.
)


def the_board(v: Visit) -> None:
    v.page("/board", RARE)
    v.page("/board?rows=165", RARE, "/board with 500 cards", Growth.WITH_WORK, limit_ms=50)


def the_board_filtered(v: Visit) -> None:
    for query in ("project=Audit", "project=Empty", "label=bug", "label=legacy", "assignee=Colleague"):
        v.page(f"/board?{query}", "Backlog")
    v.page(f"/board?q={RARE}", "Backlog", growth=Growth.WITH_WORK, limit_ms=SEARCH_MS)


def the_inbox(v: Visit) -> None:
    v.page("/inbox", "Which mast?", limit_ms=15)
    v.page("/digest?period=day", "Which mast?", growth=Growth.WITH_WORK)
    v.page("/inbox?show=mine", "Inbox", limit_ms=15)
    v.page("/inbox?show=settled", "Inbox", limit_ms=15)
    v.page(f"/inbox/{v.arrange('list_inbox')['items'][0]['id']}", "Which mast?", "/inbox/ID", limit_ms=15)


def lists(v: Visit) -> None:
    for path in ("/list", "/list?sort=title", "/list?sort=priority", "/list?sort=due", "/archive"):
        v.page(path, "/tasks/T-")
    v.page("/trash", "Trash")
    v.page("/sprints", "Sprint 79")
    v.page(f"/search?q={COMMON}", "/tasks/T-", growth=Growth.WITH_WORK, limit_ms=SEARCH_MS)
    v.page(f"/search/suggest?q={RARE[:3]}", "/tasks/T-", growth=Growth.WITH_WORK, limit_ms=SEARCH_MS)


def details(v: Visit) -> None:
    v.page("/tasks/T-11", "dibs/t-11")
    v.page(f"/tasks/T-{v.board.hub}", "Backlog", "/tasks/ID, 2% of the board waits for it")
    v.page(f"/tasks/T-{v.board.epic}", "Backlog", "/tasks/ID, 2% of the board are its subtasks")
    v.page("/projects", "Billing", growth=Growth.WITH_WORK)
    v.page(f"/memory/{v.arrange('get_context')['memory'][0]['id']}", "Agent 1", "/memory/ID")
    v.page(f"/projects/{v.arrange('list_projects')['projects'][0]['id']}", "Api", "/projects/ID")


def settings(v: Visit) -> None:
    for name in ("account", "people", "connections", "workspace", "notifications", "phone", "transfer"):
        v.page(f"/settings/{name}", "Settings")
    v.page(f"/settings/connections/{v.agent.caller.actor_id}", "Agent 1", "/settings/connections/ID")
    v.page("/workspaces", "Board of")


def insights(v: Visit) -> None:
    for path in ("/insights", "/insights/runs", "/insights/runs.csv"):
        v.page(path, "Agent 1", growth=Growth.WITH_WORK)


STORIES = [file_pages, a_plan, the_board, the_board_filtered, the_inbox, lists, details, settings, insights, a_review]
