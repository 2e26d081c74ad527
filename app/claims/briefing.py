"""What a run is handed when it starts: its task, its lease, and all that a fresh agent needs to know."""

from collections.abc import Callable

from app.claims.earlier_work import dependencies, last_copy, previous_run, subtasks
from app.claims.rules.brief_changes import brief_of
from app.claims.rules.confirming import request_to_confirm
from app.claims.rules.leases import renew_every
from app.claims.rules.review import Reason, Review
from app.core.ids import task_id
from app.core.replies import MAX_CHARACTERS, Reply, fitted, lean, size_of
from app.db.lease_tokens import lease_token
from app.db.tables.runs import Run
from app.db.tables.tasks import Project, Task
from app.db.transactions import Change, Reading
from app.files.rules.listing import files_for_briefing
from app.inbox.rules.authors import BY_A_PERSON, COMMENTS_OF_TASK, AuthorKind, SignedComment, show_comment
from app.inbox.rules.news import answered_questions, mark_collected, show_answer, unread_comments
from app.inbox.rules.objections import objections
from app.memory.rules import relevant
from app.patches.rules.reading import failure_to_mend
from app.tasks.rules.loading import describe, load_task

# `moreFromPeople` is added after the cut, and the whole may go inside complete_task's reply, as `next`.
_ROOM = MAX_CHARACTERS - 450
_MEMORIES = 5
# However long the task's text is, people's answers and comments get this much.
_LEAST_FOR_PEOPLE = 6000
_NEWEST = "ORDER BY c.seq DESC, c.id DESC"
_LATEST_COMMENTS = f"""({COMMENTS_OF_TASK} AND {BY_A_PERSON} {_NEWEST} LIMIT 200)
    UNION ALL ({COMMENTS_OF_TASK} AND NOT {BY_A_PERSON} {_NEWEST} LIMIT 5)"""
_MORE_FROM_PEOPLE = "People said more than fits here. Call report_progress until it brings no new answer or comment."


def start_reply(c: Change, task: Task, run: Run) -> Reply:
    """The reply to a start. It is cut here, not at the door, so that the run is credited only with what fits."""
    briefing = _briefing(c, task, run)
    whole = lean(
        task=describe(task),
        runId=run.id,
        leaseToken=lease_token(run.id),
        fencingToken=run.fencing,
        expiresAt=run.expires_at,
        renewEverySeconds=renew_every(run),
        briefing=briefing,
    )
    reply, _ = fitted(whole | request_to_confirm(run, renew_every(run)), _ROOM)
    if briefing and _record_delivery(c, task, run, briefing, reply["briefing"]):
        reply["briefing"]["moreFromPeople"] = _MORE_FROM_PEOPLE
    return reply


def _briefing(r: Reading, task: Task, run: Run) -> Reply:
    """A plain task's is empty, and costs no query. `app.core.replies` says which fields are cut first."""
    comments = r.ahead(SignedComment, _LATEST_COMMENTS, task=task.number) if task.has_comments else list
    project = _project(r, task)
    about = f"{task.title} {' '.join(task.labels)} {task.description or ''}"
    memory = relevant(r, task.project_id, about, _MEMORIES) if task.has_memory else None
    stops = objections(r, task, ended_runs=run.fencing - 1).stops
    binding = lean(
        approvedStep=run.step,
        stops=stops,
        reworkNote=task.rework_note,
        project=project(),
        parent=task.parent and lean(id=task_id(task.parent), **brief_of(load_task(r, task.parent))),
    )
    return binding | lean(
        **_answers_and_comments(r, task, comments(), binding),
        **(failure_to_mend(r, task.number) if run.fencing > 1 else {}),
        previousRun=previous_run(r, run, stops) if run.fencing > 1 else None,
        dependencies=dependencies(r, task) if task.depends_on else None,
        lastCopy=last_copy(r, task) if task.copy_of else None,
        **(subtasks(r, task) if task.has_subtasks else {}),
        **(files_for_briefing(r, task.number) if task.has_files or task.copy_of else {}),
        memory=memory,
    )


def _project(r: Reading, task: Task) -> Callable[[], Reply]:
    if not task.project_id:
        return dict
    found = r.ahead(Project, "SELECT * FROM projects WHERE id = %(id)s", id=task.project_id)
    return lambda: lean(name=found()[0].name, repo=found()[0].repo, instructions=found()[0].instructions)


def _answers_and_comments(r: Reading, task: Task, comments: list[SignedComment], binding: Reply) -> Reply:
    """People's latest, as many as fit whole, so that other agents' comments cannot crowd them out."""
    if not (task.has_answers or comments):
        return {}
    answers = [show_answer(item) for item in answered_questions(r, task)]
    comments = sorted(comments, key=lambda comment: (comment.seq, comment.id))
    shown = [show_comment(comment) for comment in comments]
    from_people = [each for each in shown if each["byKind"] == AuthorKind.PERSON]
    room = max(_ROOM - 1500 - size_of([describe(task), binding]), _LEAST_FOR_PEOPLE)
    answers = _latest_that_fit(answers, room)
    kept = {each["id"] for each in _latest_that_fit(from_people, room - size_of(answers))}
    return {
        "answers": answers,
        "comments": [each for each in shown if each["id"] in kept or each["byKind"] != AuthorKind.PERSON],
    }


def _latest_that_fit(entries: list[Reply], room: int) -> list[Reply]:
    """Always the last one, even if it must take room from the task's description."""
    for count, entry in enumerate(reversed(entries)):
        room -= size_of(entry) + len(",")
        if room < 0 and count:
            return entries[-count:]
    return entries


def _record_delivery(c: Change, task: Task, run: Run, whole: Reply, sent: Reply) -> bool:
    """Credit the run with people's words that survived the cut. True if any are still to come."""
    intact = [
        entry.get("questionId") or entry["id"]
        for name in ("answers", "comments")
        for entry in sent.get(name, [])
        if entry in whole[name] and entry.get("byKind", AuthorKind.PERSON) == AuthorKind.PERSON
    ]
    mark_collected(c, run, intact)
    if sent.get("reworkNote") != whole.get("reworkNote"):
        review = Review.so_far(run)
        review.add(Reason.UNREAD_NOTE)
        c.update(Run, run, review=review.stored())
    commented = any(comment["byKind"] == AuthorKind.PERSON for comment in whole.get("comments", []))
    unread_answer = any(item.id not in run.collected for item in answered_questions(c, task))
    more = unread_answer or (commented and bool(unread_comments(c, run, 1)))
    if more:
        c.update(Run, run, has_news=True)
    return more
