"""Decisions and learnings that a project remembers between runs."""
