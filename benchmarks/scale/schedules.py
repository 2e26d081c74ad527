"""Tasks that wait for a time or repeat, what teammates are told, and the digest."""

from benchmarks.scale.visit import Growth, Visit


def scheduling(v: Visit) -> None:
    task = v.task()
    v.call("update_task", "notBefore", has="task", id=task, notBefore="2090-01-31")
    v.call("update_task", "repeat", by=v.owner, has="task", id=task, repeat="0 9 * * 1-5", clear=["notBefore"])
    copy = v.call("run_now", has="task", id=task)["task"]["id"]
    for each in (copy, task):
        v.arrange("trash_task", by=v.owner, id=each)


def telling_teammates(v: Visit) -> None:
    task = v.task()
    v.call("update_task", "assigning a person", by=v.owner, id=task, assignee="Colleague")
    v.call("add_comment", "with a mention", by=v.owner, id=task, body="@Colleague, what do you think?")
    v.call("list_inbox", "mine", mine=True)


def catching_up(v: Visit) -> None:
    v.call("list_tasks", "since", has="tasks", since="1h", growth=Growth.WITH_WORK)
    v.call("list_tasks", "since, with no change", since="2090-01-31")
    v.call("get_digest", has="waiting", since="1d", growth=Growth.WITH_WORK)
