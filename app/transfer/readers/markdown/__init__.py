"""Markdown plans and checklists, and the task files of Backlog.md."""
