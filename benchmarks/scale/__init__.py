"""Every operation, page and command, timed on boards of 100 to 100,000 tasks."""
