"""Times, and the table of how far each is from its target."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from benchmarks.scale.visit import Case, Growth

BASELINE = 1000
ALLOWED_GROWTH = 2


class Stopwatch:
    def __init__(self) -> None:
        self.times: dict[Case, list[float]] = defaultdict(list)

    @contextmanager
    def __call__(self, case: Case) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.times[case].append((time.perf_counter() - began) * 1000)


def table(watches: dict[int, Stopwatch]) -> str:
    """Medians in milliseconds. The gap is the largest board's time over its tightest target, so 1 or less meets it."""
    largest = max(watches)
    rows = []
    for case, times in watches[largest].times.items():
        medians = {size: median(watch.times[case]) for size, watch in watches.items() if case in watch.times}
        targets = {f"{case.limit_ms:,} ms": case.limit_ms} if case.limit_ms else {}
        if case.growth is Growth.FLAT and BASELINE in medians and largest > BASELINE:
            targets[f"{ALLOWED_GROWTH}x"] = ALLOWED_GROWTH * medians[BASELINE]
        gap = medians[largest] / min(targets.values()) if targets else 0
        cells = [f"{medians[size]:,.1f}" if size in medians else "" for size in watches]
        gap_cell = f"{gap:.2f}" if targets else ""
        rows.append((gap, [str(case), case.door, *cells, f"{max(times):,.1f}", ", ".join(targets), gap_cell]))
    rows.sort(key=lambda row: -row[0])
    head = ["Work", "Through", *(f"{size:,} tasks" for size in watches), "Slowest", "Target", "Gap"]
    lines = [head, ["---", "---", *["--:"] * (len(head) - 2)], *(cells for _, cells in rows)]
    gaps = [gap for gap, _ in rows if gap]
    return "\n".join(
        [
            *(f"| {' | '.join(cells)} |" for cells in lines),
            f"\n{sum(gap <= 1 for gap in gaps)} of the {len(gaps)} rows that have a target meet it. The other "
            f"{len(rows) - len(gaps)} have more to do on a larger board. Times are medians in ms; "
            f"Slowest is on the largest board. {ALLOWED_GROWTH}x is twice the time at {BASELINE:,} tasks.",
        ]
    )
