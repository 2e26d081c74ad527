"""Prompts: jobs that a user picks from their client's menu, and that its own model then does with Dibs's tools."""

from dataclasses import dataclass

from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_PARAMS

from app.core.actors import Scope
from app.core.raw_arguments import UNSTORABLE
from app.core.replies import Reply

MAX_ARGUMENT = 10_000

_BRIEF = """\
- title: one line that starts with a verb
- description: the background, and the files or links to start from
- outcome: what is true afterwards
- scope: what may be touched, and what may not
- doneCheck: a command or an observation that settles whether it is done
- evidence: what the receipt must show, such as a commit, a URL or test output
- stopAt: when to stop and ask a person
- resources: paths that it must have to itself
- needsReview: true if a mistake would be costly or hard to undo"""


@dataclass(frozen=True, slots=True)
class Prompt:
    title: str
    description: str
    argument: str
    about_argument: str
    text: str
    """Has a place for the argument."""
    default: str | None = None
    """Stands in for the argument. Without one, the argument is required."""


_PROJECT = "A project's name or repository URL."
_ANY_PROJECT = "the one for this repository if list_projects shows one, or else none"

PROMPTS = {
    "write_task": Prompt(
        "Write a task",
        "Turn an idea into a task that an agent can finish without asking.",
        "idea",
        "What you want done.",
        f"""Write a Dibs task for this idea: {{}}

Call search first. If a task already covers it, show me that one and stop. Call list_projects and get_context for \
the project and its decisions, and read the code that is involved. Ask me about anything that matters and that you \
cannot find out; invent nothing. Write for someone who has not seen this conversation:
{_BRIEF}

Call create_task, which puts it in Backlog. Show me its id and brief, and ask whether to move it to Todo, where \
agents can take it. Do not start the work.""",
        "what we have just been discussing",
    ),
    "split_task": Prompt(
        "Split a task",
        "Break a large task into subtasks that agents can take side by side.",
        "id",
        "The task, such as T-42.",
        f"""Split the Dibs task {{}} into subtasks.

Call fetch and get_context with its id, and read the code that is involved. Plan two to eight parts that together \
meet its outcome, leaving out what its subtasks already cover. Each must fit one sitting and be checkable alone. \
Give each:
{_BRIEF}

Create them with one bulk_create_tasks call. Give each a ref, the task as parentId, and the task's projectId and \
columnId (Todo, if the task is further on). Keep needsReview if the task has it. Use dependsOn, by ref, only where \
order matters, and never on the parent: it waits for its subtasks by itself. Show me the list, and say which can run \
at once. Do not start the work.""",
    ),
    "triage_backlog": Prompt(
        "Triage the backlog",
        "Label and prioritise the Backlog, and point out duplicates and unclear tasks.",
        "project",
        _PROJECT,
        """Triage the Backlog in Dibs. Project: {}.

Page through list_tasks with state backlog, and fetch each task. Use update_task, with expectedVersion, to add \
labels and a priority where they are missing. Reuse the labels that the board already has. A list that you send \
replaces the old one, so include the task's own labels. Leave a priority that is already set. Use search to find \
duplicates. Where a task is a duplicate or too vague to start, say so with add_comment.

Move and trash nothing. End with a table of id, title, priority, labels and your advice: ready for Todo, needs \
detail, or duplicate.""",
        _ANY_PROJECT,
    ),
    "work_queue": Prompt(
        "Work the queue",
        "Take ready tasks one at a time, until none is left or the Inbox is full.",
        "project",
        _PROJECT,
        """Work through the Dibs queue. Project: {}.

Call get_my_work, and then repeat:
1. Call start_task without an id, unless complete_task has just returned one as next. Keep its leaseToken. Read the \
task and its briefing. If there is an approvedStep, do exactly that.
2. Do the work, within the task's scope. Call report_progress at least every renewEverySeconds. On lease_lost, stop \
working on that task at once.
3. When unsure, or at the task's stopAt, call request_input with options and waitSeconds 50. If a few repeats bring \
no answer, call release_task and go on.
4. Run the doneCheck. Call complete_task with an honest receipt: artifacts as evidence, notDone, unknowns and \
learnings. If the work did not succeed, add failed: true. \
Put anything that needs approval (deploy, send, merge, delete) in nextStep, with needsReview. Do not do it. \
Add next: true, which starts the next task in the same call.

Stop at nothing_ready, attention_queue_full, paused or budget_spent. \
Then tell me what you finished and what waits for me.""",
        _ANY_PROJECT,
    ),
}


def listed_prompts(scope: Scope, loop: bool = False) -> list[Reply]:
    return [
        {
            "name": name,
            "title": prompt.title,
            "description": prompt.description,
            "arguments": [
                {"name": prompt.argument, "description": prompt.about_argument, "required": prompt.default is None}
            ],
        }
        for name, prompt in _offered(scope, loop).items()
    ]


def get_prompt(scope: Scope, name: str, arguments: dict[str, str], loop: bool = False) -> Reply:
    prompt = _offered(scope, loop).get(name)
    if prompt is None:
        raise MCPError(INVALID_PARAMS, f"Unknown prompt {name[:64]!a}. prompts/list shows those that you may use.")
    if unknown := arguments.keys() - {prompt.argument}:
        raise MCPError(INVALID_PARAMS, f"{min(unknown)[:64]!a} is not an argument. Did you mean {prompt.argument}?")
    value = arguments.get(prompt.argument, "").strip() or prompt.default
    if value is None or len(value) > MAX_ARGUMENT:
        raise MCPError(INVALID_PARAMS, f"Send {prompt.argument}, in at most {MAX_ARGUMENT:,} characters.")
    if UNSTORABLE.search(value):
        raise MCPError(INVALID_PARAMS, f"{prompt.argument} holds a NUL or half of a surrogate pair. Remove it.")
    message = {"role": "user", "content": {"type": "text", "text": prompt.text.format(value)}}
    return {"description": prompt.description, "messages": [message]}


def _offered(scope: Scope, loop: bool) -> dict[str, Prompt]:
    """Every one of them ends in a write, and calls for a tool that the loop's address lacks."""
    return PROMPTS if scope >= Scope.WRITE and not loop else {}
