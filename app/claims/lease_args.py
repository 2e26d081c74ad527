"""The arguments that every call under a lease shares."""

from app.core.arguments import Name, WriteArgs


class UnderLease(WriteArgs):
    unlisted = frozenset({"runId"})

    lease_token: Name
    """From start_task."""
    run_id: Name | None = None
