"""The loop that lands patches in the background, for as long as `dibs run` or `dibs land` lasts."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from app.cli.exchange import LONGEST_WAIT
from app.cli.failures import Exit, Json, Refused
from app.cli.landing.context import LanderContext
from app.cli.landing.lease import DEFAULT_SECONDS, Lease
from app.cli.landing.round import Round
from app.cli.patches.commits import fork_point
from app.cli.runner.checking import CheckInterrupted
from app.cli.server import POLL_GAP_SECONDS

# Between tries of patches that wait for something, the pause doubles up to this.
_LONGEST_PAUSE = {"local": 5.0, "push": 30.0}
_LOOK_EVERY = 1.0


class Lander:
    def __init__(self, context: LanderContext, lease_seconds: int | None = None) -> None:
        self.context, self._lease_seconds = context, lease_seconds or DEFAULT_SECONDS
        self._caught_up, self._progress = Event(), Event()
        self._fault: BaseException | None = None
        self._said: dict[str, str] = {}
        self._last_refusal: str | None = None

    @contextmanager
    def landing(self) -> Iterator[None]:
        """On the way out, a landing under way is cut short and gives its lease back."""
        Thread(target=self._keep_landing, daemon=True).start()
        try:
            yield
        finally:
            self.context.stopping.set()
            self.context.workbench.close()

    def raise_fault(self) -> None:
        """For the main thread, which must not go on as if patches were still being landed."""
        if self._fault:
            raise self._fault

    def has_work(self) -> bool:
        """Whether a patch may still land with no word from a person about a failing trunk."""
        self._progress.clear()
        self.raise_fault()
        if not self._caught_up.is_set():
            return True
        try:
            line = self.context.registration.call("/landings/watch", {})
        except Refused as refusal:
            if refusal.kind not in (Exit.TRY_LATER, Exit.UNREACHABLE):
                raise
            return True
        return bool(line["waiting"] > line["waitingForTrunk"] or not self._caught_up.is_set())

    def wait_for_progress(self) -> None:
        self._progress.wait(_LOOK_EVERY)
        self._progress.clear()
        self.raise_fault()

    def drain(self) -> None:
        while self.has_work():
            self.wait_for_progress()

    def fails_without(self, head: str, stop_on: list[Event]) -> bool:
        """Whether the trunk already failed its check at the commit that this branch started from."""
        repository, workbench = self.context.repository, self.context.workbench
        tip = repository.starting_point()
        if (start := fork_point(repository.root, head, tip)) is None:
            return False
        with workbench.in_use:
            failure = workbench.failure_at(start, stop_on)
        if failure and start == tip:
            self.context.report_trunk(tip, failure)
        return bool(failure)

    def land_once(self) -> bool:
        """Take the trunk's lease, if it is free and wanted, and use it. False if every patch is left waiting."""
        with self.context.workbench.in_use:
            if self.context.stopping.is_set():
                return False
            started = self.context.registration.call("/landings", {"ttlSeconds": self._lease_seconds})
            if "landingId" not in started:
                return False
            self._caught_up.clear()
            return self._round(started)

    def _round(self, started: Json) -> bool:
        lease = Lease(self.context.registration, started["landingId"], self._lease_seconds)
        landing = Round(self.context, lease, started)
        try:
            with lease.renewing():
                landing.carry_out()
        except CheckInterrupted:
            pass
        except Refused as refusal:
            if refusal.kind != Exit.LEASE_LOST:
                raise
            self.context.say(f"A landing was called off. {refusal.message}")
        results = [{"runId": run_id, **result} for run_id, result in landing.results.items()]
        try:
            states = lease.call("/landings/finish", results=results)["states"]
        except Refused as refusal:
            if refusal.kind != Exit.LEASE_LOST:
                raise
            return True  # The next landing finds the same results again.
        for patch in started["patches"]:
            if patch["id"] in states:
                self._say_result(patch["id"], landing.results[patch["runId"]], states[patch["id"]])
        return sum("waitsFor" in each or "trunkFails" in each for each in results) < len(started["patches"])

    def _say_result(self, task: str, result: Json, state: str) -> None:
        if "conflicts" in result:
            text = f"conflicts with the trunk in {', '.join(result['conflicts'][:5])}, and is now in {state}"
        elif "failedCheck" in result:
            text = f"fails its check once merged ({result['failedCheck']['command']}), and is now in {state}"
        elif state != "landing":
            text = f"needs a person before it lands, and is now in {state}"
        else:
            text = f"waits to land. {result.get('waitsFor', 'The trunk fails its check without it.')}"
        if state != "landing" or self._said.get(task) != text:
            self.context.say(f"{task} {text}")
        self._said[task] = text

    def _keep_landing(self) -> None:
        pause = 0.0
        try:
            while not self.context.stopping.is_set():
                pause = self._take_a_turn(pause)
        except Exception as error:
            self._fault = error
            self.context.say(f"Landing has stopped. {error}")
            self._progress.set()

    def _take_a_turn(self, pause: float) -> float:
        """Land once. Returns how long to wait for a new patch before retrying those that could not land."""
        try:
            line = self.context.registration.call("/landings/watch", {"waitSeconds": pause})
            is_wanted = line["waiting"] or line["trunkFails"]
            has_progressed = is_wanted and self.land_once()
        except Refused as refusal:
            if refusal.kind not in (Exit.TRY_LATER, Exit.UNREACHABLE):
                raise
            if self._last_refusal != refusal.code:
                self.context.say(f"Waiting to land. {refusal.message}")
            self._last_refusal = refusal.code
            self.context.stopping.wait(refusal.reply.get("retryAfterSeconds", _LOOK_EVERY))
            return 0.0
        self._last_refusal = None
        self._caught_up.set()
        self._progress.set()
        if has_progressed:
            return 0.0
        self.context.stopping.wait(POLL_GAP_SECONDS if pause else 0)
        if not is_wanted:
            return float(LONGEST_WAIT)
        longest = _LONGEST_PAUSE[self.context.repository.config.land]
        return min(2 * pause, longest) if 0 < pause <= longest else 0.5
