"""Each client's hook events, and what they mean for a lease."""

from enum import Enum, auto
from typing import Any

Event = dict[str, Any]


class Moment(Enum):
    OPENED = auto()
    PROMPTED = auto()
    USED_TOOL = auto()
    COMPACTING = auto()
    STOPPING = auto()
    INTERRUPTED = auto()
    UNATTENDED = auto()
    CLOSED = auto()


_CLAUDE_AND_CODEX = {
    "SessionStart": Moment.OPENED,
    "UserPromptSubmit": Moment.PROMPTED,
    "PostToolUse": Moment.USED_TOOL,
    "PreCompact": Moment.COMPACTING,
    "Stop": Moment.STOPPING,
    "SessionEnd": Moment.CLOSED,
}

EVENTS = {
    "claude": {
        **_CLAUDE_AND_CODEX,
        "PostToolUseFailure": Moment.USED_TOOL,
        "StopFailure": Moment.INTERRUPTED,
        # Escape fires no hook, but the idle notification follows a minute later.
        "Notification": Moment.UNATTENDED,
    },
    "codex": {**_CLAUDE_AND_CODEX, "Interrupt": Moment.INTERRUPTED},
    "gemini": {
        "SessionStart": Moment.OPENED,
        "BeforeAgent": Moment.PROMPTED,
        "AfterTool": Moment.USED_TOOL,
        "PreCompress": Moment.COMPACTING,
        "AfterAgent": Moment.STOPPING,
        "SessionEnd": Moment.CLOSED,
    },
    "cursor": {
        "beforeSubmitPrompt": Moment.PROMPTED,
        "postToolUse": Moment.USED_TOOL,
        "postToolUseFailure": Moment.USED_TOOL,
        "preCompact": Moment.COMPACTING,
        "stop": Moment.STOPPING,
        "sessionEnd": Moment.CLOSED,
    },
}
MATCHERS = {"Notification": "idle_prompt"}
