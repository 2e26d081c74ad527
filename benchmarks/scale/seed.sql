-- Three years of one workspace. By share of its tasks, oldest first:
--   70 finished   8 in Backlog   10 in one chain   2 waiting for one task   2 under one parent
--   3 ready but assigned to a person   3 ready but needing review   2 ready
CREATE TEMP TABLE plan ON COMMIT DROP AS
SELECT n, part, mod(n, %(pool)s) AS text, at, %(ws)s || '_' || n AS key,
    (%(agents)s::text[])[1 + mod(n, 4)] AS agent, 'Agent ' || 1 + mod(n, 4) AS holder,
    CASE WHEN part <> 'finished' OR mod(n, 7) = 0 OR mod(n, 25) = 0 THEN 0 WHEN mod(n, 9) = 0 THEN 2 ELSE 1 END AS runs,
    CASE WHEN part = 'finished' THEN 13 ELSE 3 END AS events,
    %(last_event)s + 3 * (n - 1) + 10 * least(n - 1, %(size)s * 7 / 10) AS seq
FROM generate_series(1, %(size)s) n, LATERAL (SELECT
    (ARRAY['finished', 'backlog', 'chain', 'fan', 'subtask', 'assigned', 'reviewed', 'ready'])[
        width_bucket((n - 1) * 100 / %(size)s, ARRAY[0, 70, 78, 88, 90, 92, 95, 98])] AS part,
    %(now)s - interval '3 hours' - interval '1095 days' * greatest(0, 1 - n / (%(size)s * 0.7::float)) AS at) x;
ANALYZE plan, texts;

INSERT INTO sprints (id, workspace_id, name, state, starts_on, ends_on, completed_at)
SELECT 's_' || %(ws)s || '_' || n, %(ws)s, 'Sprint ' || n, 'completed', ended::date - 14, ended::date, ended
FROM generate_series(1, 78) n, LATERAL (SELECT %(now)s - interval '14 days' * (79 - n) AS ended) x;

INSERT INTO tasks (workspace_id, number, title, description, state, column_id, position, project_id, sprint_id, parent,
    priority, labels, assignee_id, assigned_by, due_at, estimate_minutes, fencing,
    created_at, updated_at, finished_at, archived_at, trashed_at)
SELECT %(ws)s, n, title, description, CASE WHEN done AND mod(n, 25) = 0 THEN 'dropped' ELSE kind END, kind,
    CASE WHEN done THEN -seq ELSE seq END,
    (%(projects)s::text[])[CASE part WHEN 'assigned' THEN 1 WHEN 'reviewed' THEN 2 ELSE 4 + mod(n, 8) END],
    CASE WHEN done AND mod(n, 3) = 0 THEN 's_' || %(ws)s || '_' || 1 + (n - 1) * 780 / (%(size)s * 7) END,
    CASE WHEN part = 'subtask' THEN %(epic)s WHEN done AND mod(n, 10) = 4 THEN n - 3 END,
    CASE WHEN part = 'assigned' THEN 'high' WHEN part = 'reviewed' THEN 'low'
        WHEN n <= %(size)s / 2 AND mod(n, 11) = 0 THEN 'urgent'
        ELSE (ARRAY['high', 'medium', NULL])[1 + mod(n, 3)] END::priority,
    CASE WHEN part = 'reviewed' THEN '{audit}' WHEN n < 20 THEN '{legacy}' WHEN mod(n, 5) = 0 THEN '{}'
        ELSE ARRAY[(ARRAY['bug', 'feature', 'chore'])[1 + mod(n / 3, 3)], 'area-' || mod(n, 40)] END,
    CASE WHEN part = 'assigned' OR done AND runs = 0 THEN %(colleague)s WHEN done THEN agent END,
    CASE WHEN part = 'assigned' OR done AND runs = 0 THEN 'person' WHEN done THEN 'claim' END,
    CASE WHEN mod(n, 6) = 0 THEN at + interval '1 day' * (mod(n / 6, 90) - 20) END,
    nullif(mod(n, 4), 0) * 30, runs, at, at, CASE WHEN done THEN at + interval '2 hours' END,
    CASE WHEN n <= %(size)s * 0.6 THEN at + interval '60 days' END,
    CASE WHEN done AND mod(n, 500) = 50 THEN %(now)s END
FROM plan JOIN texts USING (text), LATERAL (SELECT part = 'finished' AS done,
    CASE WHEN part = 'finished' THEN 'done' WHEN part IN ('backlog', 'subtask') THEN 'backlog' ELSE 'todo' END AS kind) x
ORDER BY n;

INSERT INTO dependencies (workspace_id, task, depends_on)
SELECT %(ws)s, n, CASE WHEN part = 'fan' OR n = %(chain)s THEN %(hub)s ELSE n - 1 END
FROM plan WHERE part IN ('chain', 'fan') OR part = 'finished' AND mod(n, 5) = 3;

INSERT INTO runs (id, workspace_id, task, fencing, actor_id, holder, ttl_seconds, started_at, seen_at, active_at,
    expires_at, ended_at, ending, branch, last_note, receipt, review)
SELECT 'r_' || key || '_' || fencing, %(ws)s, n, fencing, agent, holder, 1200, began, ended, ended, ended, ended,
    CASE WHEN fencing = runs THEN 'completed' ELSE 'expired' END, 'dibs/t-' || n, title,
    CASE WHEN fencing = runs THEN jsonb_strip_nulls(jsonb_build_object('outcome', note,
        'artifacts', CASE WHEN mod(n, 8) > 0 THEN
            jsonb_build_array(jsonb_build_object('kind', 'commit', 'uri', md5(key))) END,
        'nextStep', CASE WHEN mod(n, 30) = 1 THEN title END,
        'usage', jsonb_build_object('tokens', 9000 + n, 'costUsd', 0.25))) END,
    CASE WHEN fencing = runs AND mod(n, 10) = 1 THEN '{"reasons": ["receipt"]}'::jsonb END
FROM plan JOIN texts USING (text), generate_series(1, runs) fencing, LATERAL (SELECT
    at + interval '50 minutes' * (fencing - 1) AS began, at + interval '40 minutes' * fencing AS ended) x
ORDER BY n;

INSERT INTO items (id, workspace_id, task, seq, run_id, kind, body, minutes, raised_by_id, raised_by, created_at,
    settled_at, verdict, answer, settled_by_id, settled_by)
SELECT 'i_' || key, %(ws)s, n, seq + 9, 'r_' || key || '_' || runs, CASE WHEN asked THEN 'question' ELSE 'review' END,
    CASE WHEN asked THEN jsonb_build_object('title', title, 'question', note)
        ELSE jsonb_build_object('title', title, 'receipt', jsonb_build_object('outcome', note),
                                'reasons', ARRAY['receipt']) END,
    4, agent, holder, at + interval '80 minutes', at + interval '2 hours',
    CASE WHEN asked THEN 'answer' ELSE 'accept' END, CASE WHEN asked THEN 'Yes' END, %(colleague)s, 'Colleague'
FROM plan JOIN texts USING (text), LATERAL (SELECT mod(n, 20) = 2 AS asked) x
WHERE runs > 0 AND (asked OR mod(n, 10) = 1) ORDER BY n;

INSERT INTO comments (id, workspace_id, task, seq, author_id, author, body, created_at)
SELECT 'c_' || key, %(ws)s, n, seq + 3, %(colleague)s, 'Colleague', note, at
FROM plan JOIN texts USING (text) WHERE mod(n, 4) = 1 ORDER BY n;

INSERT INTO time_logs (id, workspace_id, task, author_id, author, minutes, day, created_at)
SELECT 'l_' || key, %(ws)s, n, %(colleague)s, 'Colleague', 45, at::date, at
FROM plan WHERE part = 'finished' AND runs = 0 AND mod(n, 2) = 0;

INSERT INTO events (workspace_id, seq, task, type, actor_id, actor, at, data)
SELECT %(ws)s, seq + step, n, type, agent, holder, at + interval '9 minutes' * step,
    CASE type WHEN 'created' THEN jsonb_build_object('title', title, 'column', 'Backlog')
        WHEN 'moved' THEN jsonb_build_object('from', 'Backlog', 'to', CASE step WHEN 4 THEN 'Doing' ELSE 'Todo' END)
        WHEN 'updated' THEN '{"changes": {"priority": {"from": null, "to": "high"}}}'
        WHEN 'refused' THEN '{"code": "locked_by_other", "message": "Another run is live."}'
        WHEN 'progress' THEN jsonb_build_object('runId', 'r_' || key || '_1', 'note', title)
        ELSE jsonb_build_object('runId', 'r_' || key || '_1') END
FROM plan JOIN texts USING (text), generate_series(1, events) step, LATERAL (SELECT CASE
    WHEN step = 1 THEN 'created' WHEN step = 2 THEN 'moved' WHEN step = 3 THEN 'updated'
    WHEN runs = 0 THEN CASE step WHEN 4 THEN 'moved' ELSE 'updated' END
    WHEN step = 4 THEN 'started' WHEN step = 13 THEN 'completed'
    WHEN step = 8 AND mod(n, 50) = 1 THEN 'refused' ELSE 'progress' END AS type) x;

-- The product indexed each text once, under a task number below zero. Every row that has the text takes those words.
INSERT INTO search_texts (workspace_id, task, ref, kind, words)
SELECT %(ws)s, n, CASE kind WHEN 'task' THEN 'T-' || n WHEN 'comment' THEN 'c_' || key
    ELSE 'r_' || key || '_' || runs END, kind, words
FROM plan JOIN search_texts s ON s.workspace_id = %(ws)s AND s.task = -1 - text
WHERE kind = 'task' OR kind = 'comment' AND mod(n, 4) = 1 OR kind = 'receipt' AND runs > 0;
DELETE FROM search_texts WHERE workspace_id = %(ws)s AND task < 0;
INSERT INTO task_labels SELECT DISTINCT number, workspace_id, unnest(labels) FROM tasks WHERE workspace_id = %(ws)s;
