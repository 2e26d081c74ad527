"""The page of limits. Each row names the constant that sets it, so the page cannot disagree with the code."""

from collections.abc import Callable
from datetime import timedelta
from pkgutil import resolve_name

from app.core.file_limits import size_in_words


def count(value: int) -> str:
    return f"{value:,}"


def size(value: int) -> str:
    if value % 10**6 == 0:
        return f"{value // 10**6} MB"
    return size_in_words(value).replace("MB", "MiB").replace("KB", "KiB")


def duration(value: float | timedelta) -> str:
    seconds = round(value.total_seconds() if isinstance(value, timedelta) else value)
    units = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}
    name = next(name for name, length in units.items() if seconds % length == 0)
    amount = seconds // units[name]
    return f"{amount} {name}{'' if amount == 1 else 's'}"


def durations(values: tuple[float, ...]) -> str:
    return ", ".join(duration(value) for value in values)


def value_of(constant: str) -> object:
    """`module:NAME`, or `module:NAME[key]` for an entry of a dictionary."""
    name, _, key = constant.removesuffix("]").partition("[")
    value = resolve_name(name)
    return value[key] if key else value


LIMITS: dict[str, list[tuple[str, Callable[..., str], str]]] = {
    "Calls": [
        ("Request body", size, "app.http.bearer:MAX_BODY_BYTES"),
        ("Request body at OAuth's endpoints", size, "app.http.oauth.endpoints:MAX_BODY_BYTES"),
        ("Fields in a form", count, "app.http.bodies:MAX_FORM_FIELDS"),
        ("Depth of arguments", count, "app.core.raw_arguments:MAX_DEPTH"),
        ("Values in arguments", count, "app.core.raw_arguments:MAX_VALUES"),
        ("Messages in an MCP batch", count, "app.http.mcp.endpoint:MAX_BATCH"),
        ("Characters in a prompt's argument", count, "app.http.mcp.prompts:MAX_ARGUMENT"),
        ("Characters in a reply", count, "app.core.replies:MAX_CHARACTERS"),
        ("Open questions of a run", count, "app.claims.ask:MAX_OPEN_QUESTIONS"),
        ("Files listed in a briefing", count, "app.files.rules.listing:_IN_BRIEFING"),
        ("Paths listed for missing code", count, "app.cli.runner.dependencies:_LISTED_PATHS"),
        ("Memories weighed for a task's leading word", count, "app.memory.rules:_FOR_A_LEADING_WORD"),
        ("Leading words of a task", count, "app.memory.rules:_LEADING_WORDS"),
        ("Memories weighed for any other word", count, "app.memory.rules:_FOR_ANOTHER"),
    ],
    "The board": [
        ("Columns", count, "app.workspace.columns:MAX_COLUMNS"),
        ("Cards shown in a column", count, "app.http.pages.board.columns:MAX_ROWS"),
        ("Subtasks that follow a parent to Todo", count, "app.http.pages.board.changing:_MOST_SUBTASKS"),
        ("Subtasks drawn as a plan", count, "app.http.pages.plan.drawing:MAX_SUBTASKS"),
        ("Lines side by side in a plan", count, "app.http.pages.plan.layout:MAX_LANES"),
        ("Search results ranked together", count, "app.search.matching:BATCH"),
        ("Tasks in each part of the digest", count, "app.digest.sections:LISTED"),
        ("Period of a first digest", duration, "app.digest.looks:FIRST_PERIOD"),
        ("Time away that is still the same visit to the digest", duration, "app.digest.looks:SAME_LOOK"),
        ("Where counts stop in the digest and in replies", count, "app.core.replies:COUNT_CAP"),
        ("Later comments shown in a review", count, "app.inbox.rules.later_comments:_LATEST"),
        ("Longest time for Later", duration, "app.inbox.verdicts:LATEST"),
        (
            "Time since its last call for which an agent counts as available",
            duration,
            "app.http.pages.agents.untaken:RECENT",
        ),
    ],
    "Files": [
        ("One file", size, "app.core.file_limits:MAX_FILE_BYTES"),
        ("Pixels in an image", count, "app.core.file_limits:MAX_PIXELS"),
        ("Pixels on an image's longer side in `fetch`", count, "app.files.programs.prepare_image:_MODEL_SIDE"),
        ("Files of a task", count, "app.core.file_limits:MAX_FILES_OF_TASK"),
        ("Bytes of one text file shown in a review", count, "app.http.pages.files.showing:_REPORT_BYTES"),
        ("Bytes of all text files shown in a review", count, "app.http.pages.files.showing:_REVIEW_BYTES"),
    ],
    "Patches and logs": [
        ("Diff kept of one file", size, "app.cli.patches.diffs:FILE_BYTES"),
        ("Diff kept of a patch", size, "app.cli.patches.diffs:PATCH_BYTES"),
        ("Files of a patch", count, "app.patches.diffs:MAX_FILES"),
        ("Files of a patch in `fetch`", count, "app.patches.rules.reading:LISTED_FILES"),
        ("Files of a diff shown at a time", count, "app.http.pages.patches.files:FILES_AT_ONCE"),
        ("Lines of a diff shown at a time", count, "app.http.pages.patches.files:ROWS_AT_ONCE"),
        ("Patches landed together", count, "app.landing.leases:BATCH"),
        ("Log kept from each end of a run", size, "app.logs.appending:KEPT_BYTES"),
        ("Characters kept of a tool call's input or result", count, "app.cli.agent.recorder:DETAIL_CHARACTERS"),
        ("Wait to send a finished run's log", duration, "app.cli.runner.context:SECONDS_TO_SEND_LOG"),
        ("Characters in a permission request", count, "app.runners.permissions:MAX_ACTION_CHARACTERS"),
    ],
    "Runners and hooks": [
        ("Silence before a runner is offline", duration, "app.runners.rules.presence:OFFLINE_AFTER"),
        ("Time offline before its person is told", duration, "app.runners.offline:TELL_AFTER"),
        ("Time for a stopped agent to report its usage", duration, "app.cli.runner.supervising:SECONDS_TO_REPORT"),
        (
            "Time after the machine wakes to learn that a lease was kept",
            duration,
            "app.cli.processes.sleep:SECONDS_TO_ASK",
        ),
        ("Time that a dead lander holds the others up", duration, "app.cli.landing.lease:DEFAULT_SECONDS"),
        ("Hooks renew during one command for", duration, "app.cli.hooks.keeper:LONGEST_COMMAND"),
        ("Hooks renew with no hook and no command for", duration, "app.cli.hooks.keeper:LONGEST_THOUGHT"),
        ("Time for a hook to send its patch", duration, "app.patches.senders:HOOK_HAS"),
        ("Wait of a dependent task for that patch", duration, "app.patches.preparing:_HOOK_SECONDS"),
    ],
    "Server checks": [
        ("Time for one check", duration, "app.checks.verify:SECONDS"),
        ("Time for a receipt's checks to run", duration, "app.claims.rules.receipts:CHECK_SECONDS"),
        ("Page read, after unpacking", size, "app.checks.verify:MAX_BYTES"),
        ("Redirects", count, "app.checks.verify:REDIRECTS"),
    ],
    "Imports": [
        ("File", size, "app.transfer.limits:MAX_FILE_BYTES"),
        ("Tasks", count, "app.transfer.limits:MAX_TASKS"),
        ("Columns of a table", count, "app.transfer.limits:MAX_COLUMNS"),
        ("Text in the tasks, in times the file's size", count, "app.transfer.backlog:_MAX_TEXT_PER_FILE_BYTE"),
        ("Files in a zip", count, "app.transfer.limits:MAX_ZIP_ENTRIES"),
        ("Data read from a zip", size, "app.transfer.limits:MAX_UNZIPPED_BYTES"),
        ("A zip's ratio of compression", count, "app.transfer.readers.archive:_MAX_RATIO"),
        ("Unpacked size up to which any ratio passes", size, "app.transfer.readers.archive:_ANY_RATIO_BYTES"),
        ("Depth of Markdown", count, "app.transfer.readers.markdown.outline:_MAX_DEPTH"),
        ("Average dependencies in a plan", count, "app.transfer.readers.markdown.dependencies:_MAX_LINKS_PER_TASK"),
        ("Characters of a plan's context on one task", count, "app.transfer.readers.markdown.plan:_MAX_CONTEXT"),
        ("A plan's context over all tasks", size, "app.transfer.readers.markdown.plan:MAX_SHARED_TEXT"),
        ("Time to read a workbook", duration, "app.transfer.readers.workbook.sheets:_TIMEOUT_SECONDS"),
        ("Lines imported without a worker", count, "app.transfer.readers.size:_MAX_LINES"),
        ("Cells imported without a worker", count, "app.transfer.readers.size:_MAX_SEPARATORS"),
        ("Zip imported without a worker", size, "app.transfer.readers.size:_MAX_ZIP_BYTES"),
        ("Warnings listed", count, "app.transfer.report:_LISTED"),
        ("Imports waiting at once", count, "app.transfer.uploads:MAX_FILES_KEPT"),
        ("Characters of a title; the description has a longer one", count, "app.transfer.readers.tidy:MAX_TITLE"),
        ("The same, in a Markdown plan", count, "app.transfer.readers.markdown.titles:_LONG_TITLE"),
        ("Characters of a description; comments have the rest", count, "app.transfer.drafts:MAX_DESCRIPTION"),
    ],
    "Notifications": [
        ("Webhooks of a workspace", count, "app.notify.webhooks.operations:MAX_WEBHOOKS"),
        ("Time for a webhook to answer", duration, "app.notify.webhooks.delivery:SECONDS"),
        ("Time to send a mail", duration, "app.notify.mail.smtp:SECONDS"),
        ("Bytes in a push", count, "app.notify.push.messages:MAX_BYTES"),
        ("Wait for a device that is out of reach", duration, "app.notify.push.service:KEEP_SECONDS"),
        ("Longest `Retry-After` honoured", duration, "workers.jobs:LONGEST_RETRY_AFTER"),
        ("Notices from agents in an hourly summary", count, "app.tasks.rules.teammates:FROM_AGENTS_KEPT"),
        ("Pushes in a burst before a summary", count, "app.notify.push.channel:BEFORE_SUMMARY"),
        ("Gap that ends a burst", duration, "app.notify.push.channel:BURST"),
        ("Wait of a mail for items that are nearly due", duration, "app.notify.mail.reminders:GATHER_SECONDS"),
        ("Wait for an invitation to be mailed", duration, "app.http.pages.accounts.invitation_mail:WAIT_SECONDS"),
        ("Questions that an agent closes itself before its next is delayed", count, "app.notify.audience:FALSE_ALARMS"),
        ("Period in which those are counted", duration, "app.notify.audience:FALSE_ALARMS_WITHIN"),
        ("That delay", duration, "app.notify.audience:MUST_WAIT"),
    ],
    "Retries and polling": [
        ("First wait of a runner at fault, which then doubles", duration, "app.cli.runner.faults:FIRST_WAIT"),
        ("Its longest wait", duration, "app.cli.runner.faults:LONGEST_WAIT"),
        ("Longest wait to retry a `local` landing", duration, "app.cli.landing.lander:_LONGEST_PAUSE[local]"),
        ("Longest wait to retry a `push` landing", duration, "app.cli.landing.lander:_LONGEST_PAUSE[push]"),
        (
            "Longest wait to poll an accepted pull request",
            duration,
            "app.cli.pull_requests.lander:_LONGEST_PAUSE[landing]",
        ),
        ("The same, in review", duration, "app.cli.pull_requests.lander:_LONGEST_PAUSE[review]"),
        ("The same, in any other state", duration, "app.cli.pull_requests.lander:_LONGEST_PAUSE_OTHERWISE"),
        ("Between looks for patches that you merged yourself", duration, "app.cli.runner.merge_watch:LOOK_EVERY"),
        ("Longest wait between renewals by hooks", duration, "app.cli.lease:LISTEN_EVERY"),
        ("Between tries of a webhook delivery", durations, "app.db.outbox:RETRY_SECONDS"),
    ],
    "The server": [
        ("Long polls and open pages of a web process", count, "app.db.watchers:MAX_WATCHERS"),
        ("Wait for a pooled connection", duration, "app.db.pool:WAIT_SECONDS"),
        ("Wait for a workspace's lock", duration, "app.db.transactions:LOCK_SECONDS"),
        ("Slowest pace of a client, a second", size, "app.http.worker:MIN_BYTES_PER_SECOND"),
        ("Time that a client may fall behind that pace", duration, "app.http.worker:MAX_LAG_SECONDS"),
        ("The same, while a crowd of clients stalls", duration, "app.http.worker:CROWDED_MAX_LAG_SECONDS"),
        ("Clients in such a crowd", count, "app.http.worker:CROWD"),
        ("Jobs of one kind at once in a worker", count, "workers.concurrency:THREADS_PER_KIND"),
        ("Imports at once in a worker", count, "workers.concurrency:PROCESSES_PER_KIND"),
        ("Wait before a dead worker's job is taken again", duration, "workers.rows:HOLD"),
        ("Free disk space needed to start", size, "app.db.outages:LEAST_FREE_BYTES"),
        ("A client ID metadata document", size, "app.http.oauth.documents:MAX_BYTES"),
        ("Time to fetch such a document", duration, "app.http.oauth.documents:_SECONDS"),
    ],
    "How long things are kept": [
        ("Trash", duration, "app.tasks.purge:TRASH_KEEPS"),
        ("Runs' logs", duration, "app.logs.appending:KEPT_FOR"),
        ("Ids of conversations to resume", duration, "app.cli.agent.conversations:KEPT_SECONDS"),
        ("Offline runners, in the list", duration, "app.runners.listing:LISTED_FOR"),
        ("Notices of `dibs admin` on a device", duration, "app.notify.account_alerts:SHOWN_FOR"),
        ("Webhook deliveries", duration, "app.notify.webhooks.delivery:LOG_KEPT"),
        ("Idempotency keys", duration, "app.db.idempotency:GOOD_FOR"),
        ("A form's reply, for a resend", duration, "app.http.pages.resends:KEPT_FOR"),
        ("Uploads that are not attached", duration, "app.files.storage:UPLOAD_KEPT_FOR"),
        ("An import's file and report", duration, "app.transfer.uploads:KEPT_FOR"),
        ("Idle signed-in devices", duration, "app.accounts.devices:IDLE_LIMIT"),
        ("Sign-in links", duration, "app.accounts.links:GOOD_FOR[sign-in]"),
        ("Reset links", duration, "app.accounts.links:GOOD_FOR[reset]"),
        ("The first owner's link", duration, "app.accounts.links:GOOD_FOR[welcome]"),
        ("OAuth codes", duration, "app.accounts.grants:CODE_LIFE"),
        ("OAuth refresh tokens", duration, "app.accounts.grants:REFRESH_LIFE"),
        ("Unused OAuth registrations", duration, "app.accounts.retention:_UNUSED_CLIENT_LIFE"),
    ],
}


def limits() -> str:
    lines = []
    for title, rows in LIMITS.items():
        lines += [f"## {title}", "", "| What | Limit |", "|---|--:|"]
        lines += [f"| {label} | {in_words(value_of(constant))} |" for label, in_words, constant in rows]
        lines.append("")
    return "\n".join(lines)
