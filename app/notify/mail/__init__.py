"""Mail: one-time links and reminders."""
