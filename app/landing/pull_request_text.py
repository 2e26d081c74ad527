"""A receipt, as the title and description of a pull request."""

from app.core.ids import task_id
from app.core.replies import Reply, clip
from app.db.tables.base import Json
from app.db.tables.patches import Patch

# GitHub takes a title of 256 characters and a description of 65,536.
_TITLE = 240
_RECEIPT = 50_000


def pull_request_text(patch: Patch, title: str, receipt: Json) -> Reply:
    name = task_id(patch.task)
    checks = [f"{'Passed' if each.get('passed') else 'Failed'}: {each.get('command')}" for each in patch.checks or []]
    lists = {
        "Not done": receipt.get("notDone"),
        "Unknown": receipt.get("unknowns"),
        "What the agent says it checked": receipt.get("claims"),
        "What the runner checked": checks,
        "Artifacts": [each["uri"] for each in receipt.get("artifacts", [])],
        "Proposed next step, which merging does not approve": list(filter(None, [receipt.get("nextStep")])),
    }
    parts = ["**The agent says that this work failed.**"] if receipt.get("failed") else []
    parts.append(receipt.get("outcome", ""))
    parts += [_section(heading, lines) for heading, lines in lists.items() if lines]
    footer = f"This is an agent's receipt for {name} in Dibs, at commit {patch.head}. A later run replaces this text."
    body = clip("\n\n".join(parts), _RECEIPT)
    return {"title": clip(f"{name}: {' '.join(title.split())}", _TITLE), "body": f"{body}\n\n---\n{footer}"}


def _section(heading: str, lines: list[str]) -> str:
    return "\n".join([f"### {heading}", *("- " + line.replace("\n", "\n  ") for line in lines)])
