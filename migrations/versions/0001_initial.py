"""The initial schema."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    # The only clock that Dibs reads. Unlike now(), it is not from before the wait for a lock.
    op.execute("CREATE FUNCTION dibs_now() RETURNS timestamptz LANGUAGE sql AS 'SELECT clock_timestamp()'")
    op.create_table(
        "events",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=True),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C"), nullable=True),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("data", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("workspace_id", "seq", name=op.f("events_pkey")),
    )
    op.create_index(
        "events_audited",
        "events",
        ["workspace_id", "at"],
        postgresql_where=sa.text("(type IN ('refused', 'warned', 'force_released') OR data ->> 'override' = 'true')"),
    )
    op.create_index(
        "events_of_task", "events", ["task", "workspace_id", "seq"], postgresql_where=sa.text("task IS NOT NULL")
    )
    op.create_table(
        "idempotency_keys",
        sa.Column("actor_id", sa.Text(collation="C"), nullable=False),
        sa.Column("key", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("fingerprint", sa.LargeBinary(), nullable=False),
        sa.Column("reply", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("actor_id", "key", name=op.f("idempotency_keys_pkey")),
    )
    op.create_index("idempotency_keys_by_age", "idempotency_keys", ["created_at"])
    op.create_table(
        "oauth_clients",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("secret_hash", sa.LargeBinary(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("redirect_uris", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("oauth_clients_pkey")),
    )
    op.create_table(
        "people",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("email", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("email_unproven", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("people_pkey")),
    )
    op.create_index("people_email", "people", [sa.literal_column("lower(email)")], unique=True)
    op.create_table(
        "search_texts",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("ref", sa.Text(collation="C"), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("words", postgresql.TSVECTOR(), nullable=False),
        sa.PrimaryKeyConstraint("workspace_id", "task", "ref", name=op.f("search_texts_pkey")),
    )
    op.create_index(
        "search_texts_words",
        "search_texts",
        ["words"],
        postgresql_using="gin",
        postgresql_with={"gin_pending_list_limit": 128},
    )
    op.create_table(
        "secrets",
        sa.Column("name", sa.Text(collation="C"), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("secrets_pkey")),
    )
    op.create_table(
        "throttles",
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("used", sa.BigInteger(), nullable=False),
        sa.Column("resets_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("key", name=op.f("throttles_pkey")),
        prefixes=["UNLOGGED"],
    )
    op.create_table(
        "uptime",
        sa.Column("since", sa.DateTime(timezone=True), nullable=False),
        sa.Column("until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("since", name=op.f("uptime_pkey")),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("has_redis", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("workers_pkey")),
    )
    op.create_table(
        "workspaces",
        sa.Column("id", sa.BigInteger(), sa.Identity(always=False), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("time_zone", sa.Text(), server_default="UTC", nullable=False),
        sa.Column("columns", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("cap_items", sa.Integer(), nullable=True),
        sa.Column("cap_minutes", sa.Integer(), server_default=sa.text("45"), nullable=False),
        sa.Column("has_webhooks", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("last_task", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("last_event", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("next_due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("workspaces_pkey")),
    )
    op.create_table(
        "actors",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(collation="C"), nullable=False),
        sa.Column("member_id", sa.Text(collation="C"), nullable=False),
        sa.Column("role", sa.Text(), nullable=True),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("may_relay", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("removed_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint(
            "(kind = 'member') = (role IS NOT NULL AND member_id = id)", name=op.f("actors_members_have_roles")
        ),
        sa.CheckConstraint("kind IN ('member', 'connection')", name=op.f("actors_kind_known")),
        sa.CheckConstraint("role IN ('owner', 'member', 'viewer')", name=op.f("actors_role_known")),
        sa.CheckConstraint("scope IN ('read', 'write', 'full', 'person')", name=op.f("actors_scope_known")),
        sa.ForeignKeyConstraint(["member_id"], ["actors.id"], name=op.f("actors_member_id_fkey")),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("actors_person_id_fkey")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("actors_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("actors_pkey")),
    )
    op.create_index(
        "actors_one_membership",
        "actors",
        ["person_id", "workspace_id"],
        unique=True,
        postgresql_where=sa.text("kind = 'member' AND removed_at IS NULL"),
    )
    op.create_index(
        "actors_present", "actors", ["workspace_id", "kind"], postgresql_where=sa.text("removed_at IS NULL")
    )
    op.create_table(
        "devices",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("person_id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=True),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("devices_person_id_fkey"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("devices_workspace_id_fkey"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("devices_pkey")),
        sa.UniqueConstraint("hash", name=op.f("devices_hash_key")),
    )
    op.create_index(op.f("devices_person_id_idx"), "devices", ["person_id"])
    op.create_table(
        "oauth_codes",
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("client_id", sa.Text(collation="C"), nullable=False),
        sa.Column("redirect_uri", sa.Text(), nullable=True),
        sa.Column("code_challenge", sa.Text(), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("member_id", sa.Text(collation="C"), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("scope", sa.Text(), nullable=False),
        sa.Column("may_relay", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C"), nullable=True),
        sa.Column("spent", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["client_id"], ["oauth_clients.id"], name=op.f("oauth_codes_client_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("oauth_codes_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("hash", name=op.f("oauth_codes_pkey")),
    )
    op.create_table(
        "outbox",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("payload", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("run_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("attempts", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("lane", sa.Text(), nullable=True),
        sa.Column("held_until", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("outbox_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("outbox_pkey")),
    )
    op.create_index("outbox_by_time", "outbox", ["run_at"])
    op.create_index("outbox_lanes", "outbox", ["lane", "run_at"], postgresql_where=sa.text("lane IS NOT NULL"))
    op.create_index(
        "outbox_one_a_lane", "outbox", ["lane"], unique=True, postgresql_where=sa.text("held_until IS NOT NULL")
    )
    op.create_table(
        "projects",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("repo", sa.Text(), nullable=True),
        sa.Column("repo_key", sa.Text(), nullable=True),
        sa.Column("needs_review", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("projects_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("projects_pkey")),
    )
    op.create_index("projects_name", "projects", ["workspace_id", sa.literal_column("lower(name)")], unique=True)
    op.create_table(
        "sprints",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("goal", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), server_default="planned", nullable=False),
        sa.Column("starts_on", sa.Date(), nullable=True),
        sa.Column("ends_on", sa.Date(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("completed_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint("state IN ('planned', 'active', 'completed')", name=op.f("sprints_state_known")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("sprints_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("sprints_pkey")),
    )
    op.create_index("sprints_of_workspace", "sprints", ["workspace_id"])
    op.create_index(
        "sprints_one_active", "sprints", ["workspace_id"], unique=True, postgresql_where=sa.text("state = 'active'")
    )
    op.create_table(
        "uploads",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C"), nullable=False),
        sa.Column("name", sa.Text(), nullable=True),
        sa.Column("file", sa.LargeBinary(), nullable=True),
        sa.Column("is_large", sa.Boolean(), nullable=False),
        sa.Column("options", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("percent", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("result", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("written", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.CheckConstraint(
            "state IN ('new', 'waiting', 'previewed', 'imported', 'refused')", name=op.f("uploads_state_known")
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("uploads_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("uploads_pkey")),
    )
    op.create_index("uploads_of_workspace", "uploads", ["workspace_id"])
    op.create_table(
        "webhooks",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("events", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("paused", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("delivered_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint("format IN ('standard', 'slack', 'ntfy')", name=op.f("webhooks_format_known")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("webhooks_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("webhooks_pkey")),
    )
    op.create_index("webhooks_of_workspace", "webhooks", ["workspace_id"])
    op.create_table(
        "invitations",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=True),
        sa.Column("invited_by", sa.Text(collation="C"), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.CheckConstraint("role IN ('owner', 'member', 'viewer')", name=op.f("invitations_role_known")),
        sa.ForeignKeyConstraint(
            ["invited_by"], ["actors.id"], name=op.f("invitations_invited_by_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("invitations_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("invitations_pkey")),
    )
    op.create_index(op.f("invitations_workspace_id_idx"), "invitations", ["workspace_id"])
    op.create_table(
        "memories",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("project_id", sa.Text(collation="C"), nullable=True),
        sa.Column("task", sa.Integer(), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=True),
        sa.Column("content", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.CheckConstraint("kind IN ('decision', 'learning')", name=op.f("memories_kind_known")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("memories_project_id_fkey")),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("memories_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("memories_pkey")),
    )
    op.create_index("memories_by_age", "memories", ["workspace_id", "created_at"])
    op.create_index("memories_by_content", "memories", [sa.literal_column("md5(content)"), "workspace_id"])
    op.create_index(
        "memories_decided",
        "memories",
        ["workspace_id", sa.literal_column("coalesce(project_id, '')"), "created_at"],
        postgresql_where=sa.text("kind = 'decision'"),
    )
    op.create_index(
        "memories_of_project", "memories", ["workspace_id", sa.literal_column("coalesce(project_id, '')"), "created_at"]
    )
    op.create_index(
        "memories_of_task", "memories", ["task", "workspace_id"], postgresql_where=sa.text("task IS NOT NULL")
    )
    op.create_table(
        "notification_preferences",
        sa.Column("member_id", sa.Text(collation="C"), nullable=False),
        sa.Column("topics", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("push", sa.Boolean(), nullable=False),
        sa.Column("mail", sa.Boolean(), nullable=False),
        sa.Column("quiet_from", sa.Time(), nullable=True),
        sa.Column("quiet_until", sa.Time(), nullable=True),
        sa.Column("time_zone", sa.Text(), nullable=True),
        sa.CheckConstraint(
            "(quiet_from IS NULL) = (quiet_until IS NULL)", name=op.f("notification_preferences_quiet_has_both_ends")
        ),
        sa.ForeignKeyConstraint(
            ["member_id"], ["actors.id"], name=op.f("notification_preferences_member_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("member_id", name=op.f("notification_preferences_pkey")),
    )
    op.create_table(
        "oauth_grants",
        sa.Column("actor_id", sa.Text(collation="C"), nullable=False),
        sa.Column("client_id", sa.Text(collation="C"), nullable=False),
        sa.ForeignKeyConstraint(
            ["actor_id"], ["actors.id"], name=op.f("oauth_grants_actor_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["client_id"], ["oauth_clients.id"], name=op.f("oauth_grants_client_id_fkey")),
        sa.PrimaryKeyConstraint("actor_id", name=op.f("oauth_grants_pkey")),
    )
    op.create_index(op.f("oauth_grants_client_id_idx"), "oauth_grants", ["client_id"])
    op.create_table(
        "pairing_codes",
        sa.Column("device_id", sa.Text(collation="C"), nullable=False),
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("spent_by", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("pairing_codes_device_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("pairing_codes_workspace_id_fkey"), ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("device_id", name=op.f("pairing_codes_pkey")),
        sa.UniqueConstraint("hash", name=op.f("pairing_codes_hash_key")),
    )
    op.create_table(
        "push_subscriptions",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("device_id", sa.Text(collation="C"), nullable=False),
        sa.Column("endpoint", sa.Text(), nullable=False),
        sa.Column("p256dh", sa.Text(), nullable=False),
        sa.Column("auth", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("pushed_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("pushed_items", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("problem", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["device_id"], ["devices.id"], name=op.f("push_subscriptions_device_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("push_subscriptions_pkey")),
        sa.UniqueConstraint("device_id", name=op.f("push_subscriptions_device_id_key")),
        sa.UniqueConstraint("endpoint", name=op.f("push_subscriptions_endpoint_key")),
    )
    op.create_table(
        "tasks",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("number", sa.Integer(), autoincrement=False, nullable=False),
        sa.Column("version", sa.Integer(), server_default=sa.text("1"), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=True),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("column_id", sa.Text(collation="C"), nullable=False),
        sa.Column("position", sa.Double(), nullable=False),
        sa.Column("project_id", sa.Text(collation="C"), nullable=True),
        sa.Column("sprint_id", sa.Text(collation="C"), nullable=True),
        sa.Column("parent", sa.Integer(), nullable=True),
        sa.Column("priority", sa.Enum("urgent", "high", "medium", "low", name="priority"), nullable=True),
        sa.Column("labels", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("assignee_id", sa.Text(collation="C"), nullable=True),
        sa.Column("assigned_by", sa.Text(), nullable=True),
        sa.Column("due_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("due_is_date", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("estimate_minutes", sa.Integer(), nullable=True),
        sa.Column("source_key", sa.Text(), nullable=True),
        sa.Column("source_status", sa.Text(), nullable=True),
        sa.Column("outcome", sa.Text(), nullable=True),
        sa.Column("scope", sa.Text(), nullable=True),
        sa.Column("done_check", sa.Text(), nullable=True),
        sa.Column("evidence", sa.Text(), nullable=True),
        sa.Column("stop_at", sa.Text(), nullable=True),
        sa.Column("resources", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("resource_keys", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("needs_review", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("review_minutes", sa.Integer(), nullable=True),
        sa.Column("verification", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("blockers", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("open_subtasks", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column(
            "queued",
            sa.Boolean(),
            sa.Computed(
                "state = 'todo' AND blockers = 0 AND open_subtasks = 0 AND trashed_at IS NULL AND archived_at IS NULL",
                persisted=True,
            ),
            nullable=False,
        ),
        sa.Column("run_id", sa.Text(collation="C"), nullable=True),
        sa.Column("fencing", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("fruitless_runs", sa.Integer(), server_default=sa.text("0"), nullable=False),
        sa.Column("has_answers", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("follow_up", sa.Text(), nullable=True),
        sa.Column("follow_up_for", sa.Text(collation="C"), nullable=True),
        sa.Column("rework_note", sa.Text(), nullable=True),
        sa.Column("approved_step", sa.Text(), nullable=True),
        sa.Column("approved_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("offered_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("verify_by", sa.DateTime(timezone=True), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("updated_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("archived_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("trashed_at", sa.DateTime(timezone=True), nullable=True),
        sa.CheckConstraint("run_id IS NULL OR state IN ('doing', 'waiting')", name=op.f("tasks_held_only_in_doing")),
        sa.CheckConstraint(
            "state IN ('backlog', 'todo', 'doing', 'waiting', 'verifying', 'review', 'done', 'dropped')",
            name=op.f("tasks_state_known"),
        ),
        sa.ForeignKeyConstraint(["assignee_id"], ["actors.id"], name=op.f("tasks_assignee_id_fkey")),
        sa.ForeignKeyConstraint(["project_id"], ["projects.id"], name=op.f("tasks_project_id_fkey")),
        sa.ForeignKeyConstraint(["sprint_id"], ["sprints.id"], name=op.f("tasks_sprint_id_fkey")),
        sa.ForeignKeyConstraint(
            ["workspace_id", "parent"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("tasks_workspace_id_parent_fkey"),
            initially="DEFERRED",
            deferrable=True,
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("tasks_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("workspace_id", "number", name=op.f("tasks_pkey")),
    )
    op.create_index(
        "tasks_approved",
        "tasks",
        ["workspace_id", "approved_until"],
        postgresql_where=sa.text("approved_until IS NOT NULL"),
    )
    op.create_index(
        "tasks_archived", "tasks", ["workspace_id", "number"], postgresql_where=sa.text("archived_at IS NOT NULL")
    )
    op.create_index(
        "tasks_by_due",
        "tasks",
        ["workspace_id", "due_at"],
        postgresql_where=sa.text("due_at IS NOT NULL AND trashed_at IS NULL AND archived_at IS NULL"),
    )
    op.create_index(
        "tasks_by_title",
        "tasks",
        ["workspace_id", sa.literal_column('lower("left"(title, 100))'), sa.literal_column("number DESC")],
        postgresql_where=sa.text("trashed_at IS NULL AND archived_at IS NULL"),
    )
    op.create_index("tasks_done", "tasks", ["workspace_id", "finished_at"], postgresql_where=sa.text("state = 'done'"))
    op.create_index(
        "tasks_due",
        "tasks",
        ["workspace_id", "due_at"],
        postgresql_where=sa.text(
            "due_at IS NOT NULL AND finished_at IS NULL AND trashed_at IS NULL AND archived_at IS NULL"
        ),
    )
    op.create_index(
        "tasks_followed_up", "tasks", ["follow_up_for"], postgresql_where=sa.text("follow_up_for IS NOT NULL")
    )
    op.create_index(
        "tasks_held_back", "tasks", ["project_id"], postgresql_where=sa.text("state = 'todo' AND NOT queued")
    )
    op.create_index(
        "tasks_in_column",
        "tasks",
        ["workspace_id", "column_id", "position", "number"],
        postgresql_where=sa.text("trashed_at IS NULL AND archived_at IS NULL"),
    )
    op.create_index(
        "tasks_in_state",
        "tasks",
        ["workspace_id", "state", "number"],
        postgresql_where=sa.text("trashed_at IS NULL AND archived_at IS NULL"),
    )
    op.create_index(
        "tasks_labelled", "tasks", ["labels"], postgresql_where=sa.text("labels <> '{}'"), postgresql_using="gin"
    )
    op.create_index(
        "tasks_of_assignee", "tasks", ["assignee_id", "number"], postgresql_where=sa.text("assignee_id IS NOT NULL")
    )
    op.create_index(
        "tasks_of_assignee_in_column",
        "tasks",
        ["assignee_id", "column_id", "position", "number"],
        postgresql_where=sa.text("assignee_id IS NOT NULL AND trashed_at IS NULL AND archived_at IS NULL"),
    )
    op.create_index(
        "tasks_of_parent", "tasks", ["parent", "workspace_id", "number"], postgresql_where=sa.text("parent IS NOT NULL")
    )
    op.create_index(
        "tasks_of_priority",
        "tasks",
        ["workspace_id", "priority", sa.literal_column("number DESC")],
        postgresql_where=sa.text("priority IS NOT NULL AND trashed_at IS NULL AND archived_at IS NULL"),
    )
    op.create_index(
        "tasks_open_by_priority",
        "tasks",
        ["workspace_id", "priority", sa.literal_column("number DESC")],
        postgresql_where=sa.text(
            "priority IS NOT NULL AND finished_at IS NULL AND trashed_at IS NULL AND archived_at IS NULL"
        ),
    )
    op.create_index(
        "tasks_of_project",
        "tasks",
        ["project_id", "state", "number"],
        postgresql_where=sa.text("project_id IS NOT NULL"),
        postgresql_include=["trashed_at", "archived_at"],
    )
    op.create_index(
        "tasks_of_project_due",
        "tasks",
        ["project_id", "due_at"],
        postgresql_where=sa.text(
            "due_at IS NOT NULL AND finished_at IS NULL AND trashed_at IS NULL AND archived_at IS NULL"
        ),
    )
    op.create_index(
        "tasks_of_project_in_column",
        "tasks",
        ["project_id", "column_id", "position", "number"],
        postgresql_where=sa.text("project_id IS NOT NULL AND trashed_at IS NULL AND archived_at IS NULL"),
    )
    op.create_index(
        "tasks_of_sprint",
        "tasks",
        ["sprint_id", "number"],
        postgresql_where=sa.text("sprint_id IS NOT NULL"),
        postgresql_include=["state", "trashed_at"],
    )
    op.create_index(
        "tasks_project_queue",
        "tasks",
        [
            "project_id",
            sa.literal_column("coalesce(assignee_id, '')"),
            sa.literal_column("(follow_up IS NULL)"),
            sa.literal_column("coalesce(priority, 'medium'::priority)"),
            sa.literal_column("due_at"),
            sa.literal_column("position"),
        ],
        postgresql_where=sa.text("queued AND project_id IS NOT NULL"),
    )
    op.create_index(
        "tasks_queue",
        "tasks",
        [
            "workspace_id",
            sa.literal_column("coalesce(assignee_id, '')"),
            sa.literal_column("(follow_up IS NULL)"),
            sa.literal_column("coalesce(priority, 'medium'::priority)"),
            sa.literal_column("due_at"),
            sa.literal_column("position"),
        ],
        postgresql_where=sa.text("queued"),
    )
    op.create_index(
        "tasks_queued_labelled",
        "tasks",
        ["labels"],
        postgresql_where=sa.text("queued AND labels <> '{}'"),
        postgresql_using="gin",
        postgresql_with={"fastupdate": "off"},
    )
    op.create_index(
        "tasks_trashed", "tasks", ["workspace_id", "trashed_at"], postgresql_where=sa.text("trashed_at IS NOT NULL")
    )
    op.create_table(
        "tokens",
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C"), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True),
        sa.ForeignKeyConstraint(["actor_id"], ["actors.id"], name=op.f("tokens_actor_id_fkey"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("tokens_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("hash", name=op.f("tokens_pkey")),
    )
    op.create_index(op.f("tokens_actor_id_idx"), "tokens", ["actor_id"])
    op.create_table(
        "usage",
        sa.Column("actor_id", sa.Text(collation="C"), nullable=False),
        sa.Column("month", sa.Date(), nullable=False),
        sa.Column("calls", sa.BigInteger(), nullable=False),
        sa.Column("last_call_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(["actor_id"], ["actors.id"], name=op.f("usage_actor_id_fkey"), ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("actor_id", name=op.f("usage_pkey")),
    )
    op.create_table(
        "webhook_deliveries",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("webhook_id", sa.Text(collation="C"), nullable=False),
        sa.Column("event", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("tried_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.CheckConstraint("state IN ('pending', 'delivered', 'failed')", name=op.f("webhook_deliveries_state_known")),
        sa.ForeignKeyConstraint(
            ["webhook_id"], ["webhooks.id"], name=op.f("webhook_deliveries_webhook_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("webhook_deliveries_pkey")),
    )
    op.create_index("webhook_deliveries_log", "webhook_deliveries", ["webhook_id", "created_at"])
    op.create_table(
        "comments",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("run_id", sa.Text(collation="C"), nullable=True),
        sa.Column("author_id", sa.Text(collation="C"), nullable=True),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id", "task"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("comments_workspace_id_task_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("comments_pkey")),
    )
    op.create_index("comments_of_task", "comments", ["task", "workspace_id", "seq"])
    op.create_table(
        "dependencies",
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("depends_on", sa.Integer(), nullable=False),
        sa.CheckConstraint("task <> depends_on", name=op.f("dependencies_not_on_itself")),
        sa.ForeignKeyConstraint(
            ["workspace_id", "depends_on"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("dependencies_workspace_id_depends_on_fkey"),
            ondelete="CASCADE",
        ),
        sa.ForeignKeyConstraint(
            ["workspace_id", "task"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("dependencies_workspace_id_task_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("task", "workspace_id", "depends_on", name=op.f("dependencies_pkey")),
    )
    op.create_index("dependencies_reversed", "dependencies", ["depends_on", "workspace_id"])
    op.create_table(
        "items",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("seq", sa.BigInteger(), nullable=False),
        sa.Column("run_id", sa.Text(collation="C"), nullable=True),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("body", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("minutes", sa.Integer(), nullable=False),
        sa.Column("raised_by_id", sa.Text(collation="C"), nullable=True),
        sa.Column("raised_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("snoozed_until", sa.DateTime(timezone=True), nullable=True),
        sa.Column("settled_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=True),
        sa.Column("answer", sa.Text(), nullable=True),
        sa.Column("settled_by_id", sa.Text(collation="C"), nullable=True),
        sa.Column("settled_by", sa.Text(), nullable=True),
        sa.Column("relayed_by", sa.Text(), nullable=True),
        sa.Column("retired_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("result", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.CheckConstraint("kind IN ('question', 'review', 'stuck')", name=op.f("items_kind_known")),
        sa.CheckConstraint("(settled_at IS NULL) = (verdict IS NULL)", name=op.f("items_settles_once")),
        sa.ForeignKeyConstraint(
            ["workspace_id", "task"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("items_workspace_id_task_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("items_pkey")),
    )
    op.create_index("items_of_task", "items", ["task", "workspace_id", "seq"])
    op.create_index(
        "items_one_verdict",
        "items",
        ["task", "workspace_id"],
        unique=True,
        postgresql_where=sa.text("settled_at IS NULL AND kind <> 'question'"),
    )
    op.create_index("items_open", "items", ["workspace_id", "seq"], postgresql_where=sa.text("settled_at IS NULL"))
    op.create_index(
        "items_settled", "items", ["workspace_id", "settled_at"], postgresql_where=sa.text("settled_at IS NOT NULL")
    )
    op.create_table(
        "links",
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("purpose", sa.Text(), nullable=False),
        sa.Column("person_id", sa.Text(collation="C"), nullable=True),
        sa.Column("workspace_id", sa.BigInteger(), nullable=True),
        sa.Column("invitation_id", sa.Text(collation="C"), nullable=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["invitation_id"], ["invitations.id"], name=op.f("links_invitation_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["person_id"], ["people.id"], name=op.f("links_person_id_fkey"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["workspace_id"], ["workspaces.id"], name=op.f("links_workspace_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("hash", name=op.f("links_pkey")),
    )
    op.create_table(
        "memory_stems",
        sa.Column("memory_id", sa.Text(collation="C"), nullable=False),
        sa.Column("stem", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("scope", sa.Text(collation="C"), nullable=False),
        sa.Column("in_trigger", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["memory_id"], ["memories.id"], name=op.f("memory_stems_memory_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("memory_id", "stem", name=op.f("memory_stems_pkey")),
    )
    op.create_index(
        "memory_stems_best",
        "memory_stems",
        ["workspace_id", "stem", "scope", "in_trigger", "created_at"],
        postgresql_include=["memory_id"],
    )
    op.create_table(
        "oauth_refresh_tokens",
        sa.Column("hash", sa.LargeBinary(), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C"), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.ForeignKeyConstraint(
            ["actor_id"], ["oauth_grants.actor_id"], name=op.f("oauth_refresh_tokens_actor_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("hash", name=op.f("oauth_refresh_tokens_pkey")),
    )
    op.create_index(op.f("oauth_refresh_tokens_actor_id_idx"), "oauth_refresh_tokens", ["actor_id"])
    op.create_table(
        "origins",
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("source", sa.Text(collation="C"), nullable=False),
        sa.Column("ref", sa.Text(), nullable=False),
        sa.Column("aliases", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("first_imported_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("fields", postgresql.JSONB(none_as_null=True), nullable=False),
        sa.Column("extras", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id", "task"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("origins_workspace_id_task_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("workspace_id", "task", "source", name=op.f("origins_pkey")),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("fencing", sa.Integer(), nullable=False),
        sa.Column("actor_id", sa.Text(collation="C"), nullable=True),
        sa.Column("holder", sa.Text(), nullable=False),
        sa.Column("execution_id", sa.Text(), nullable=True),
        sa.Column("step", sa.Text(), nullable=True),
        sa.Column("ttl_seconds", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("seen_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("active_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("graced", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("branch", sa.Text(), nullable=True),
        sa.Column("last_note", sa.Text(), nullable=True),
        sa.Column("asked", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("has_news", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.Column("collected", postgresql.ARRAY(sa.Text()), server_default=sa.text("'{}'"), nullable=False),
        sa.Column("comments_seen", sa.BigInteger(), server_default=sa.text("0"), nullable=False),
        sa.Column("ended_at", sa.DateTime(timezone=True), nullable=True),
        sa.Column("ending", sa.Text(), nullable=True),
        sa.Column("end_note", sa.Text(), nullable=True),
        sa.Column("result", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("receipt", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("late_receipt", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("review", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("checks", postgresql.JSONB(none_as_null=True), nullable=True),
        sa.Column("next_step_approved", sa.Boolean(), server_default=sa.text("false"), nullable=False),
        sa.CheckConstraint(
            "ending IN ('completed', 'released', 'expired', 'forced', 'taken_over')", name=op.f("runs_ending_known")
        ),
        sa.CheckConstraint("(ended_at IS NULL) = (ending IS NULL)", name=op.f("runs_ends_once")),
        sa.ForeignKeyConstraint(
            ["workspace_id", "task"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("runs_workspace_id_task_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("runs_pkey")),
    )
    op.create_index(
        "runs_ended", "runs", ["workspace_id", "ended_at"], postgresql_where=sa.text("ended_at IS NOT NULL")
    )
    op.create_index("runs_fencing", "runs", ["task", "workspace_id", "fencing"], unique=True)
    op.create_index(
        "runs_one_live", "runs", ["workspace_id", "task"], unique=True, postgresql_where=sa.text("ended_at IS NULL")
    )
    op.create_table(
        "time_logs",
        sa.Column("id", sa.Text(collation="C"), nullable=False),
        sa.Column("workspace_id", sa.BigInteger(), nullable=False),
        sa.Column("task", sa.Integer(), nullable=False),
        sa.Column("author_id", sa.Text(collation="C"), nullable=True),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("minutes", sa.Integer(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("note", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("dibs_now()"), nullable=False),
        sa.ForeignKeyConstraint(
            ["workspace_id", "task"],
            ["tasks.workspace_id", "tasks.number"],
            name=op.f("time_logs_workspace_id_task_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("time_logs_pkey")),
    )
    op.create_index("time_logs_by_day", "time_logs", ["workspace_id", "day"])
    op.create_index("time_logs_of_task", "time_logs", ["task", "workspace_id"])
    # Rows that are rewritten often keep room on their page, so that a new version needs no index entry.
    op.execute("ALTER TABLE workspaces SET (fillfactor = 30)")
    op.execute("ALTER TABLE runs SET (fillfactor = 80)")
