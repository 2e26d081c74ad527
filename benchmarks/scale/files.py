"""Attached files, and a parent's plan."""

from io import BytesIO

import orjson
from PIL import Image

from benchmarks.scale.visit import Case, Growth, Visit

REPORT = "All is well today.\n\n" * 1000
# The quota is checked by adding up the sizes of the workspace's files.
_ADDS_UP = Growth.WITH_WORK
_IMAGE_MS = 500


def attaching(v: Visit) -> None:
    task = v.task()
    report = v.call("attach_file", has="file", growth=_ADDS_UP, id=task, name="report.md", text=REPORT)["file"]["id"]
    v.call("fetch", "a text file", has="nextCursor", id=report)
    v.call("attach_upload", has="file", id=task, fileId=_upload(v, "shot.png", _screenshot(), _IMAGE_MS))
    shot = v.call("list_files", has="files", id=task)["files"][1]["id"]
    v.call("fetch", "an image", has="width", id=shot)
    v.call("fetch", "with files", has="files", id=task)
    with v.measure(Case("REST", "get_file")):
        _, data = v.send("GET", f"/api/v1/files/{report}", {"Authorization": f"Bearer {v.agent.token}"}, None)
    assert data.decode() == REPORT
    v.call("remove_file", fileId=report)

    key = v.arrange("register_runner", machine="laptop", command="claude")["runnerKey"]
    started = v.call("start_task", "with files", has="briefing", id=task)
    lease, run = started["leaseToken"], started["runId"]
    v.arrange("prepare_run", runnerKey=key, leaseToken=lease)
    v.arrange("complete_task", leaseToken=lease, outcome="Done.", artifacts=[{"kind": "file", "uri": "report.md"}])
    v.call("list_file_artifacts", has="artifacts", runId=run)
    v.call("attach_artifact", has="file", runnerKey=key, runId=run, fileId=_upload(v, "report.md", REPORT.encode()))


def file_pages(v: Visit) -> None:
    task = v.task()
    report = v.arrange("attach_file", id=task, name="report.md", text=REPORT)["file"]["id"]
    shot = v.arrange("attach_upload", id=task, fileId=_upload(v, "shot.png", _screenshot(), _IMAGE_MS))["file"]["id"]
    v.page(f"/tasks/{task}", "shot.png", "/tasks/ID with files")
    v.page(f"/files/{report}", "All is well", "/files/ID")
    v.page(f"/files/{report}/content", "All is well", "/files/ID/content")
    v.page(f"/files/{shot}/preview", "WEBP", "/files/ID/preview")


def a_plan(v: Visit) -> None:
    parent = v.task()
    steps = [v.task(parentId=parent)]
    for at in range(1, 30):
        steps.append(v.task(parentId=parent, dependsOn=sorted({steps[at // 2], steps[at // 3]})))
    v.page(f"/tasks/{parent}", "Holds up 29", "/tasks/ID with a plan of 30")


def _upload(v: Visit, name: str, data: bytes, limit_ms: float | None = None) -> str:
    with v.measure(Case("REST", "upload_file", name, _ADDS_UP, limit_ms)):
        _, reply = v.send("POST", f"/api/v1/files?name={name}", {"Authorization": f"Bearer {v.agent.token}"}, data)
    return str(orjson.loads(reply)["file"]["id"])


def _screenshot() -> bytes:
    Image.linear_gradient("L").resize((1440, 900)).convert("RGB").save(out := BytesIO(), "PNG")
    return out.getvalue()
