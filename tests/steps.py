"""Short cuts through the loop."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier


def start(agent, task, **arguments):
    """The lease token."""
    return agent.start_task(id=task, **arguments)["leaseToken"]


def finish(agent, task, **receipt):
    return agent.complete_task(leaseToken=start(agent, task), **({"outcome": "Done."} | receipt))


def ask(agent, token, question="Which one?", **arguments):
    """The question's id."""
    return agent.request_input(leaseToken=token, question=question, **arguments)["questionId"]


def review(team, agent, fields=None, **receipt):
    """A task in review, and its item's id."""
    task = team.task(**({"needsReview": True} | (fields or {})))
    finish(agent, task, **receipt)
    return task, item_of(team, task)["id"]


def item_of(team, task):
    (item,) = [item for item in team.inbox() if item["taskId"] == task]
    return item


def at_once(action, things):
    """`action(thing)` for each, all released together."""
    things = list(things)
    line = Barrier(len(things))

    def go(thing):
        line.wait()
        return action(thing)

    with ThreadPoolExecutor(len(things)) as pool:
        return list(pool.map(go, things))
