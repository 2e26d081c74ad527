"""Reviews of diffs."""

from app.core.replies import Reply
from benchmarks.scale.patches import BASE, HEAD
from benchmarks.scale.visit import Visit

_HUNK = """\
@@ -{at},8 +{at},8 @@ def total(basket):
     for line in basket.lines:
         if line.quantity < 1:
             continue
-        amount = round(line.price * line.quantity * (1 + rate), {at})
-        log.debug("line %s costs <%s>", line.sku, amount)
+        amount = round(line.price * line.quantity * (1 + vat), {at})
+        log.info("line %s costs <%s>", line.sku, amount)
         amounts.append(amount)
"""


def a_review(v: Visit) -> None:
    task, run = _in_review(v, [_file(0, 20)], 20)
    v.page(f"/patches/{run}", "line.price", "/patches/ID")
    v.page(f"/tasks/{task}", "line.price", "/tasks/ID, with a patch")
    v.arrange("resolve_item", itemId=v.arrange("fetch", id=task)["waitingOn"][0]["itemId"], verdict="drop")


def large_reviews(v: Visit) -> None:
    for files, lines, limit_ms in ((20, 2000, 100), (1, 50_000, 200), (1000, 50_000, 200)):
        size = f"{lines:,} changed lines in {files:,} {'file' if files == 1 else 'files'}"
        task, run = _in_review(v, [_file(number, lines // files) for number in range(files)], lines)
        (item,) = v.arrange("fetch", id=task)["waitingOn"]
        v.page(f"/inbox/{item['itemId']}", "line.price", f"/inbox/ID, {size}", limit_ms=limit_ms)
        if files == 1:
            v.page(f"/patches/{run}?file=0&row=40000&part=1", "line.price", "/patches/ID, more of them", limit_ms=200)
        v.arrange("resolve_item", itemId=item["itemId"], verdict="drop")


def _file(number: int, lines: int) -> Reply:
    path = f"shop/part_{number}.py"
    hunks = "".join(_HUNK.format(at=at * 20 + 1) for at in range(-(-lines // 4)))
    return {"path": path, "added": lines // 2, "removed": lines // 2, "diff": f"diff --git a/{path} b/{path}\n{hunks}"}


def _in_review(v: Visit, files: list[Reply], lines: int) -> tuple[str, str]:
    started = v.arrange("start_task", id=v.task(needsReview=True))
    lease, totals = started["leaseToken"], {"fileCount": len(files), "added": lines // 2, "removed": lines // 2}
    v.arrange("complete_task", leaseToken=lease, outcome="Done.")
    v.arrange("upload_diff", by=None, leaseToken=lease, files=files)
    v.arrange("submit_patch", by=None, leaseToken=lease, branch="vat", base=BASE, head=HEAD, **totals)
    return started["task"]["id"], started["runId"]
