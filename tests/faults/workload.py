"""What the agents, the person and the trespassers do. Every write carries a mark by which its event is known."""

import asyncio
from collections import deque
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

CHECK = [{"type": "string_check", "absent": "broken"}]


@dataclass(frozen=True)
class Habits:
    """Chances, apart from the first three."""

    leases: tuple[int, ...] = (1, 2, 3, 3)
    cap: int = 8
    templates: int = 0
    needs_review: float = 0.08
    by_id: float = 0.3
    by_title: float = 0.1
    takes_next: float = 0.3
    pause: float = 0.05
    loss: float = 0.02
    waits_to_be_told: float = 0.05


class Workload:
    def __init__(self, habits, journal, announced):
        self.habits, self.journal = habits, journal
        self.over = False
        self._announced = announced
        self._tasks = deque(maxlen=4)  # Few, so that agents race for the same ones.
        self._leases = deque(maxlen=8)
        self._items = deque(["i_none"], maxlen=4)
        self._waits = {}

    async def agent(self, me, hook):
        while not self.over:
            mark = self.journal.mark()
            wish = {"ttlSeconds": me.random.choice(self.habits.leases), "executionId": mark}
            if self._tasks and me.random.random() < self.habits.by_id:
                wish["id"] = me.random.choice(self._tasks)
            elif me.random.random() < self.habits.by_title:
                wish["title"] = self.journal.mark()
            lease = await me.call("start_task", mark, **wish, idempotencyKey=mark)
            while lease.get("ok"):
                self._leases.append(lease)
                lease = (await self._work(me, hook, lease, wish["ttlSeconds"])).get("next", {})
            if lease.get("code") == "nothing_ready":
                await self._add_task(me)
            elif lease.get("code") == "attention_queue_full":
                await (self._add_task(me) if lease["queueSize"] < lease["limit"] else asyncio.sleep(0.1))

    async def person(self, me):
        while not self.over:
            items = (await me.call("list_inbox")).get("items", [])
            self._items.extend(item["id"] for item in items)
            me.random.shuffle(items)
            for item in filter(lambda item: self._is_noticed(me, item), items):
                mark = self.journal.mark()
                step = item.get("receipt", {}).get("nextStep") or item.get("step")
                await me.call("resolve_item", mark, None, step, itemId=item["id"], **_verdict(me.random, item, mark))
            if self._leases and me.random.random() < 0.1:
                await self._step_in(me, self._leases[-1])
            await asyncio.sleep(0.03)

    async def planner(self, me):
        for _ in range(self.habits.templates):
            await self._write(me, "create_task", "title", None, columnId="Todo", repeat="* * * * *")

    async def trespasser(self, me):
        """Has seen live leases and item ids, and may use none of them."""
        while not self.over:
            await asyncio.sleep(0.2)
            if me.name.startswith("Agent") or not self._leases or me.random.random() < 0.3:
                await me.call("resolve_item", itemId=me.random.choice(self._items), verdict="accept")
            else:
                operation = me.random.choice(["report_progress", "release_task"])
                await me.call(operation, leaseToken=self._leases[-1]["leaseToken"])

    async def _add_task(self, me):
        fields = {"columnId": "Todo"}
        if me.random.random() < self.habits.needs_review:
            fields["needsReview"] = True
        if me.random.random() < 0.03:
            fields["verification"] = CHECK
        if created := (await self._write(me, "create_task", "title", None, **fields)).get("task"):
            self._tasks.append(created["id"])

    async def _work(self, me, hook, lease, ttl):
        """It goes on after its lease is lost, as a careless agent would."""
        run, task, under = lease["runId"], lease["task"]["id"], {"leaseToken": lease["leaseToken"]}
        if me.random.random() < self.habits.pause:
            await self._steps(me, run, task, under)
            self.journal.faults["pause an agent past its lease"] += 1
            await asyncio.sleep(ttl + 0.1)
            await self._write(me, "update_task", "scope", run, id=task, **under)
            return await self._finish(me, run, under)
        ended = asyncio.Event()
        beating = asyncio.create_task(_beat(hook, run, under, ended))
        await self._steps(me, run, task, under)
        reply = await self._finish(me, run, under)
        ended.set()
        await beating
        return reply

    async def _steps(self, me, run, task, under):
        for step in range(me.random.randrange(16)):
            luck = me.random.random()
            if luck < 0.08:
                await self._write(me, "report_progress", "note", run, **under)
            elif luck < 0.12:
                await self._write(me, "update_task", "scope", run, id=task, **under)
            elif luck < 0.14:
                await self._write(me, "add_comment", "body", None, id=task)
            elif luck < 0.15:
                await me.call("get_my_work")
            elif luck < 0.157:
                await self._write(me, "request_input", "question", run, waitSeconds=step % 2, **under)
            elif luck < 0.17:
                text = f"{run} {step}\n" * me.random.choice([1, 100, 3000])
                await self._write(me, "attach_file", "name", run, id=task, text=text, **under)
            elif not (await me.call("report_progress", None, run, **under)).get("ok") and luck < 0.6:
                break

    async def _finish(self, me, run, under):
        """Neither ending carries a key: repeating the call must be enough."""
        mark, luck = self.journal.mark(), me.random.random()
        if luck < 0.1:
            return await me.call("release_task", mark, run, note=mark, **under)
        if luck < 0.99:
            receipt = {"claims": ["broken"]} if me.random.random() < 0.3 else {}
            if me.random.random() < 0.3:
                receipt["nextStep"] = f"Deploy {mark}"
            more = {"next": True} if not self.over and me.random.random() < self.habits.takes_next else {}
            return await me.call("complete_task", mark, run, outcome=mark, **receipt, **more, **under)
        return {}

    async def _step_in(self, me, lease):
        mark, task = self.journal.mark(), lease["task"]["id"]
        if me.random.random() < 0.7:
            await me.call("force_release", mark, id=task, reason=mark, runId=lease["runId"])
        else:
            await me.call("move_task", id=task, columnId="Todo", idempotencyKey=mark)

    def _write(self, me, operation, field, run, **args):
        mark = self.journal.mark()
        return me.call(operation, mark, run, **{field: mark}, **args, idempotencyKey=mark)

    def _is_noticed(self, me, item):
        """Some items are left until their notification comes, so one that is lost leaves its item open to the end."""
        waits = self._waits.setdefault(item["id"], me.random.random() < self.habits.waits_to_be_told)
        return not waits or item["id"] in self._announced


async def _beat(hook, run, under, ended):
    """Bare heartbeats take no lock, so they race with whatever ends the run."""
    while not ended.is_set() and (await hook.call("report_progress", None, run, **under)).get("ok"):
        await asyncio.sleep(0.04)


def _verdict(random, item, mark):
    luck = random.random()
    if luck < 0.04:
        until = datetime.now(UTC) + timedelta(seconds=1.5)
        return {"verdict": "later", "until": until.isoformat(), "note": mark, "idempotencyKey": mark}
    if luck < 0.08:
        return {"verdict": "drop", "note": mark}
    if item["kind"] == "question":
        return {"answer": mark}
    usual, other = ("accept", "rework") if item["kind"] == "review" else ("retry", "done")
    return {"verdict": usual if luck < 0.8 else other, "note": mark}
