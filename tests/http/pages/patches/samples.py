"""Patches to review, sent as a runner sends them."""

from app.core.own_tokens import REMOVED
from tests.patches.test_patches import BASE, HEAD

BASKET = '''\
@@ -1,5 +1,6 @@
 """What a basket costs."""

+from decimal import ROUND_HALF_UP, Decimal
 from shop.rates import vat_rate


@@ -18,9 +19,10 @@ class Basket:
     def total(self, country: str) -> int:
         # Amounts are whole cents.
-        rate = vat_rate("GB")
+        rate = vat_rate(country)
         net = sum(line.price * line.quantity for line in self.lines)
-        return sum(round(line.price * (1 + rate)) for line in self.lines)
+        gross = Decimal(net) * (1 + rate)
+        return int(gross.quantize(Decimal("1"), rounding=ROUND_HALF_UP))  # <b>Once</b>

     def is_empty(self) -> bool:
         return len(self.lines) == 0
'''
PASSED = [
    {"command": "uv run ruff check", "passed": True, "output": "All checks passed!"},
    {"command": "uv run pytest", "passed": True, "seconds": 41, "output": "\x1b[32m214 passed\x1b[0m in 40.8s"},
]


def file(path, hunks="", header="", **fields):
    lines = hunks.split("\n")
    counts = {"added": sum(line[:1] == "+" for line in lines), "removed": sum(line[:1] == "-" for line in lines)}
    return {"path": path, "diff": f"diff --git a/{path} b/{path}\n{header}{hunks}", **counts, **fields}


def new_file(path, lines, **fields):
    return file(
        path, f"@@ -0,0 +1,{len(lines)} @@\n" + "".join(f"+{line}\n" for line in lines), status="added", **fields
    )


ORDINARY = [
    new_file("package-lock.json", ['{"lockfileVersion": 3}']),
    file("shop/checkout/basket.py", BASKET),
    new_file("tests/test_basket.py", ["def test_vat_is_rounded_once():", "    assert basket(3).total('GB') == 119"]),
]
UNUSUAL = [
    new_file(
        "auth.js",
        [
            'if (level != "user\u202e \u2066// Check if admin\u2069 \u2066") {',
            f'  const key\u200b\u200b = "{REMOVED}";',
            "  // caf\\xe9, and a family: 👨\u200d👩\u200d👧",
        ],
    ),
    file("docs/new.md", header="similarity index 100%\nrename from old.md\n", status="renamed", oldPath="docs/old.md"),
    file("logo.png", header="Binary files a/logo.png and b/logo.png differ\n", binary=True),
    new_file("prices.csv", ["sku,price", "chain,1200"], cut=True, added=900_000),
    file("run.sh", header="old mode 100644\nnew mode 100755\n"),
]


def hand_in(runner, task, files, since_review=None, head=HEAD, **patch):
    runner.complete(task, artifacts=[{"kind": "commit", "uri": head}])
    runner.agent.upload_diff(files=files, **runner.own)
    if since_review is not None:
        runner.agent.upload_diff(files=since_review, view="since_review", **runner.own)
        patch["reviewedHead"] = HEAD
    totals = {name: sum(each[name] for each in files) for name in ("added", "removed")}
    patch = {"branch": "dibs/T-1-round-vat-once", "checks": PASSED, "fileCount": len(files), **totals, **patch}
    runner.agent.submit_patch(base=BASE, head=head, **runner.own, **patch)
    return task
