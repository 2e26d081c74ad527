"""Running the user's command on a task: in the task's earlier conversation, if it can be resumed."""

import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from app.cli.agent.conversations import Conversations, SavedConversation
from app.cli.agent.hook_server import serving_hooks
from app.cli.agent.metering import Meter
from app.cli.agent.presets import preset_for
from app.cli.agent.presets.base import Setting
from app.cli.agent.recorder import Recorder
from app.cli.failures import Json
from app.cli.runner.context import Run
from app.cli.runner.supervising import supervise
from app.cli.streams.events import Entry, Kind, Usage
from app.cli.streams.transcripts import SavesUsage

READ_USAGE_EVERY = 1.0
OUTPUT_CHARACTERS = 3000


def work_on(run: Run, handover: Json, folder: Path) -> tuple[str | None, str]:
    """Returns why the command failed, if it did, and its last message or else the last of its output."""
    conversations = Conversations(run, folder)
    earlier = conversations.to_resume()
    turn = _Turn(run, folder, earlier)
    turn.carry_out(handover)
    if earlier and turn.exit_code and not turn.recorder.conversation:
        run.record(Entry(Kind.NOTE, "The earlier conversation could not be resumed, so a new one begins."))
        turn = _Turn(run, folder, None)
        turn.carry_out(handover)
    # A conversation that ended in an error may be its cause, as when it has outgrown the model.
    kept = not turn.exit_code and turn.recorder.conversation
    conversations.remember(SavedConversation(kept, turn.meter.with_earlier()) if kept else None)
    turn.preset.raise_if_runner_is_at_fault(turn.exit_code)
    return turn.failure, turn.words()


class _Turn:
    """One start of the command."""

    def __init__(self, run: Run, folder: Path, earlier: SavedConversation | None) -> None:
        self._run, self._folder, self._earlier = run, folder, earlier
        self.preset = preset_for(run.runner.command, run.runner.agent)
        self._translator = self.preset.translator()
        self.meter = Meter(earlier.used if earlier else Usage(), run.log.report)
        self.recorder = Recorder(run, self._translator, self.meter, folder)
        self.exit_code: int | None = None
        self.failure: str | None = None
        self._output, self._usage_due = "", 0.0

    def carry_out(self, handover: Json) -> None:
        run, recorder, resumed = self._run, self.recorder, self._earlier and self._earlier.id
        if resumed:
            run.record(Entry(Kind.NOTE, "Resuming the earlier conversation."))
        hooks = serving_hooks(run, lambda: recorder.conversation) if self._translator else nullcontext()
        with TemporaryDirectory(prefix="dibs-run-") as files, hooks as address:
            launch = self.preset.launch(Setting(run, handover, Path(files), self._folder, address, resumed))
            self.exit_code, self.failure, self._output = supervise(
                run, launch, self._folder, recorder.output(), self._reason_to_stop
            )
        recorder.end_message()
        self._read_usage()
        if self.failure and (reason := self._over_cost()):  # Claude Code stops by itself, with an error's exit code.
            self.exit_code, self.failure = None, reason
        if run.runner.agent.max_cost and self.meter.used.cost_usd is None and not self.failure:
            run.say("reported no cost in dollars, so --max-cost could not apply")

    def words(self) -> str:
        if self._translator and self.failure:
            return self.recorder.recent()
        return self.recorder.last_message or self._run.clean(self._output, OUTPUT_CHARACTERS)

    def _reason_to_stop(self) -> str | None:
        if time.monotonic() >= self._usage_due:
            self._read_usage()
            self._usage_due = time.monotonic() + READ_USAGE_EVERY
        return None if self.preset.keeps_to_max_cost else self._over_cost()

    def _read_usage(self) -> None:
        if isinstance(self._translator, SavesUsage):
            for usage in self._translator.usage_on_disk():
                self.meter.count(usage)

    def _over_cost(self) -> str | None:
        limit, cost = self._run.runner.agent.max_cost, self.meter.used.cost_usd
        if limit and cost and cost >= limit:
            return f"The run was stopped at ${round(cost, 4):g}, which passed --max-cost of ${limit:g}."
        return None
