"""The arguments that every call under a lease shares."""

from app.arguments import Name, WriteArgs


class UnderLease(WriteArgs):
    unlisted = frozenset({"runId"})

    lease_token: Name
    run_id: Name | None = None
