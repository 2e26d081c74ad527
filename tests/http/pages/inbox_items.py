"""Items of each kind, raised as agents raise them."""

from app.change import change
from app.claims.rules.receipts import conclude
from app.claims.rules.runs import latest_run
from app.tasks.rules.loading import load_task

QUESTION = "Should refunds over $500 need a second approval?"
STEP = "Merge the pull request and deploy it to staging."
RECEIPT = {
    "outcome": "Failed webhooks are now retried **five times** with back-off, then parked for a person.",
    "artifacts": [
        {"kind": "url", "uri": "https://example.com/shop/pull/412"},
        {"kind": "commit", "uri": "9f2c41e"},
    ],
    "claims": ["All 214 tests pass."],
    "notDone": ["The dashboard does not list parked webhooks yet."],
    "unknowns": ["Whether any customer relies on exactly one delivery."],
}


def ask(team, agent, question=QUESTION, options=("Yes, always", "No"), title="Add partial refunds", **fields):
    """The lease, and the question's id."""
    lease = agent.start_task(id=team.task(title, **fields))["leaseToken"]
    return lease, agent.request_input(leaseToken=lease, question=question, options=options)["questionId"]


def hand_in(team, agent, title="Retry failed webhooks", verification=(), **receipt):
    task = team.task(title, needsReview=True, verification=verification)
    agent.complete_task(leaseToken=agent.start_task(id=task)["leaseToken"], **RECEIPT | receipt)
    return task


def check(team, task, *results):
    """Gives the task's checks their results, as the worker would."""
    with change(team.dibs) as c:
        row = load_task(c, int(task.removeprefix("T-")))
        run = latest_run(c, row)
        conclude(c, row, run, [each | result for each, result in zip(run.checks, results, strict=True)])


def get_stuck(team, agent, title="Upgrade the payment SDK"):
    task = team.task(title)
    for _ in range(3):
        lease = agent.start_task(id=task)["leaseToken"]
        agent.report_progress(leaseToken=lease, branch="sdk-upgrade")
        agent.release_task(leaseToken=lease, note="The sandbox key is refused with 401.")
    return task
