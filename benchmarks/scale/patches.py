"""What a runner does with a task."""

from uuid import uuid4

from benchmarks.scale.visit import Visit

FILES = [{"path": "menu.txt", "added": 1, "diff": "diff --git a/menu.txt b/menu.txt\n@@ -0,0 +1 @@\n+New\n"}]
BASE, HEAD = "a" * 40, "b" * 40


def under_a_runner(v: Visit) -> None:
    key = v.call("register_runner", has="runnerKey", machine="laptop", command="claude", cloneId="clone")["runnerKey"]
    task = v.task(dependsOn=[patched_task(v)])
    started = v.arrange("start_task", id=task)
    lease, run = started["leaseToken"], started["runId"]
    v.call("prepare_run", has="needs", runnerKey=key, leaseToken=lease)
    v.call("report_branch", runnerKey=key, runId=run, branch="dibs/menu")
    v.call("append_log", runnerKey=key, runId=run, part=1, entries=[{"kind": "output", "text": "Cooking."}] * 20)
    v.page(f"/tasks/{task}/log", "Cooking.", "/tasks/ID/log")
    v.page(f"/tasks/{task}/log/latest", "Cooking.", "/tasks/ID/log/latest")
    v.call("request_permission", runnerKey=key, leaseToken=lease, requestId="1", tool="Bash", action="make soup")
    v.arrange("release_task", leaseToken=lease)
    v.arrange("resolve_item", itemId=v.arrange("fetch", id=task)["waitingOn"][0]["itemId"], answer="Deny")
    started = v.arrange("start_task", id=task)
    lease, run = started["leaseToken"], started["runId"]
    v.arrange("prepare_run", runnerKey=key, leaseToken=lease)
    v.arrange("complete_task", leaseToken=lease, outcome="Done.")
    v.call("report_runner", runnerKey=key, runs=[run])
    v.call("upload_diff", runnerKey=key, runId=run, files=FILES)
    v.call("submit_patch", runnerKey=key, runId=run, branch="dibs/menu", base=BASE, head=HEAD, fileCount=1)
    v.call("fetch", "with a patch", has="patch", id=task)
    v.call("get_patch", has="files", id=task)
    unmerged = v.call("list_unmerged_patches", has="patches", cloneId="clone")["patches"]
    v.call("mark_merged", id=task)
    v.call("report_merged", runnerKey=key, patches=[{"runId": each["runId"], "commit": HEAD} for each in unmerged])


def _submitted_patch(v: Visit, land: str, origin: str | None = None) -> tuple[str, str]:
    """A new runner's key, and the run whose patch it has sent."""
    key = v.arrange(
        "register_runner",
        machine="laptop",
        command="claude",
        cloneId=uuid4().hex,
        repository=origin,
        trunk="main",
        land=land,
    )["runnerKey"]
    started = v.arrange("start_task", id=v.task())
    own = {"runnerKey": key, "runId": started["runId"]}
    v.arrange("prepare_run", leaseToken=started["leaseToken"], **own)
    v.arrange("complete_task", leaseToken=started["leaseToken"], outcome="Done.")
    v.arrange("upload_diff", files=FILES, **own)
    v.arrange("submit_patch", branch="dibs/menu", base=BASE, head=HEAD, fileCount=1, **own)
    return key, started["runId"]


def landing(v: Visit) -> None:
    key, run = _submitted_patch(v, "local")
    v.call("watch_line", has="waiting", runnerKey=key)
    lease = {"runnerKey": key, "landingId": v.call("start_landing", has="patches", runnerKey=key)["landingId"]}
    v.call("renew_landing", **lease)
    v.call("replace_diff", runId=run, files=FILES, **lease)
    v.call("report_trunk", runnerKey=key, commit=BASE)
    v.call("confirm_landing", commit=BASE, heads=[HEAD], **lease)
    v.arrange("report_merged", runnerKey=key, patches=[{"runId": run, "commit": BASE}])
    v.call("finish_landing", **lease)
    _pull_request(v)


def _pull_request(v: Visit) -> None:
    key, run = _submitted_patch(v, "pull-request", f"https://example.com/us/{uuid4().hex}")
    v.call("watch_pull_requests", has="patches", runnerKey=key)
    v.arrange(
        "report_pull_request",
        published={"number": 1, "url": "https://example.com/us/menu/pull/1"},
        runnerKey=key,
        runId=run,
    )
    v.call("report_pull_request", merged={"commit": BASE, "head": HEAD}, runnerKey=key, runId=run)


def patched_task(v: Visit) -> str:
    """Done, with a patch that a hook sent."""
    lease = v.lease()
    task = str(v.arrange("complete_task", leaseToken=lease, outcome="Done.")["id"])
    v.arrange("upload_diff", leaseToken=lease, files=FILES)
    v.arrange("submit_patch", leaseToken=lease, branch="menu", base=BASE, head=HEAD, fileCount=1)
    return task
