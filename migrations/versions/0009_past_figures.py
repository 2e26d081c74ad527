"""Figures that stay true afterwards, and the orders in which the board and the list show tasks."""

from alembic import op

revision = "0009"
down_revision = "0008"

_ON_BOARD = "trashed_at IS NULL AND archived_at IS NULL"

# These two work out from history what was not yet recorded. Importing an older export calls them too.
_RECALL_SPRINTS = """
CREATE FUNCTION dibs_recall_sprints(workspace bigint) RETURNS void LANGUAGE sql AS $$
    WITH endings AS MATERIALIZED (
        SELECT s.id, e.seq, e.at, e.data #>> '{carriedTo,name}' AS carried_to,
            CASE WHEN e.data ->> 'carriedOver' ~ '^[0-9]{1,6}$' THEN (e.data ->> 'carriedOver')::int ELSE 0 END AS count
        FROM events e JOIN sprints s ON s.id = e.data ->> 'sprintId' AND s.workspace_id = workspace
        WHERE e.workspace_id = workspace AND e.type = 'sprint_completed'
          AND s.state = 'completed' AND s.finished_tasks IS NULL
    ), changes AS MATERIALIZED (
        SELECT task, seq, at, data #>> '{changes,sprintId,from}' AS was FROM events
        WHERE workspace_id = workspace AND type = 'updated' AND data -> 'changes' ? 'sprintId'
    ), results AS (
        SELECT ending.*, ARRAY(
            SELECT task FROM changes WHERE was = ending.id AND at = ending.at
              AND seq BETWEEN ending.seq - ending.count AND ending.seq ORDER BY task
        ) AS carried, ARRAY(
            SELECT number FROM tasks t
            WHERE workspace_id = workspace AND created_at <= ending.at AND number = ANY(ARRAY(
                SELECT number FROM tasks WHERE sprint_id = ending.id
                UNION SELECT task FROM changes WHERE was = ending.id AND seq > ending.seq))
              -- It was in the sprint at the end, and was not carried over.
              AND ending.id = (
                SELECT sprint FROM (
                    SELECT seq, data #>> '{changes,sprintId,from}' FROM events
                    WHERE task = t.number AND workspace_id = workspace AND seq > ending.seq
                      AND data -> 'changes' ? 'sprintId'
                    UNION ALL SELECT NULL, t.sprint_id ORDER BY 1 LIMIT 1) earliest(seq, sprint))
              -- So it was done then, unless it was dropped, in the trash, or archived unfinished.
              AND CASE coalesce((
                    SELECT type FROM events WHERE task = t.number AND workspace_id = workspace AND seq < ending.seq
                      AND type IN ('trashed', 'archived', 'restored') ORDER BY seq DESC LIMIT 1), 'restored')
                WHEN 'trashed' THEN false
                WHEN 'archived' THEN state = 'done' AND finished_at <= ending.at
                ELSE state <> 'dropped' OR finished_at > ending.at END
            ORDER BY number
        ) AS finished
        FROM endings ending)
    -- A purged task has left only its count.
    UPDATE sprints s SET finished_tasks = finished, carried_to = results.carried_to,
        carried_tasks = carried || array_fill(0, ARRAY[greatest(0, results.count - cardinality(carried))])
    FROM results WHERE s.id = results.id
$$"""
_RECALL_DOING = """
CREATE FUNCTION dibs_recall_doing(workspace bigint, first_task integer, names text[]) RETURNS void LANGUAGE sql AS $$
    UPDATE tasks t SET entered_doing_at = entered.at FROM (
        SELECT task, min(at) AS at FROM events
        WHERE workspace_id = workspace AND task >= first_task AND type IN ('created', 'moved')
          AND coalesce(data ->> 'to', data ->> 'column') = ANY(names || 'Doing'::text) GROUP BY task) entered
    WHERE t.workspace_id = workspace AND t.number = entered.task AND t.entered_doing_at IS NULL
$$"""
_FOLD = r"""
CREATE FUNCTION dibs_fold(text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN octet_length($1) = length($1) THEN lower($1) ELSE replace(replace(replace(translate(
        normalize(lower(regexp_replace(normalize($1, NFKD), '[\u0300-\u036f]', '', 'g')), NFC),
        U&'\00F8\0142\0111\00F0\0131\03C2', U&'olddi\03C3'), U&'\00DF', 'ss'), U&'\00E6', 'ae'), U&'\0153', 'oe') END
$$"""


def upgrade() -> None:
    op.execute(
        """ALTER TABLE sprints ADD COLUMN finished_tasks integer[], ADD COLUMN carried_tasks integer[],
           ADD COLUMN carried_to text"""
    )
    op.execute("ALTER TABLE tasks ADD COLUMN entered_doing_at timestamptz")
    for function in (_RECALL_SPRINTS, _RECALL_DOING, _FOLD):
        op.execute(function)
    op.execute("DROP INDEX tasks_by_title")
    op.execute(
        f"""CREATE INDEX tasks_by_title ON tasks (workspace_id, dibs_fold("left"(title, 100)), number DESC)
            WHERE {_ON_BOARD}"""
    )
    op.execute(
        f"""CREATE INDEX tasks_in_todo ON tasks (workspace_id, column_id,
                (follow_up IS NULL), coalesce(priority, 'medium'::priority),
                coalesce(due_at, 'infinity'::timestamptz), position, number)
            WHERE state = 'todo' AND {_ON_BOARD}"""
    )
    op.execute(
        """SELECT dibs_recall_sprints(id), dibs_recall_doing(id, 0, ARRAY(
               SELECT one ->> 'name' FROM jsonb_array_elements(columns) one WHERE one ->> 'kind' = 'doing'))
           FROM workspaces"""
    )
    # A later migration in this transaction may alter tasks, which Postgres refuses while checks are put off.
    op.execute("SET CONSTRAINTS ALL IMMEDIATE")
