"""What an import did, or would do."""

from dataclasses import dataclass, field

from app.core.replies import Reply, lean

_LISTED = 100


@dataclass
class Report:
    source: str
    created: int = 0
    updated: int = 0
    skipped: int = 0
    warnings: list[str] = field(default_factory=list)
    left_out: dict[str, int] = field(default_factory=dict)
    """Each part of the file that Dibs has no place for, and how many rows have it."""
    added: dict[str, int] = field(default_factory=dict)
    statuses: list[Reply] = field(default_factory=list)
    databases: dict[str, bool] = field(default_factory=dict)

    def reply(self, dry_run: bool) -> Reply:
        more = len(self.warnings) - _LISTED
        return {
            "source": self.source,
            "dryRun": dry_run,
            "created": self.created,
            "updated": self.updated,
            "skipped": self.skipped,
            "warnings": self.warnings[:_LISTED] + ([f"And {more:,} more warnings."] if more > 0 else []),
        } | lean(
            warningCount=len(self.warnings) or None,
            added=[{"what": what, "count": count} for what, count in self.added.items() if count],
            statuses=self.statuses[: 5 * _LISTED],
            leftOut=[lean(what=what, count=count or None) for what, count in sorted(self.left_out.items())],
            databases=[{"name": name, "read": read} for name, read in self.databases.items()],
        )
