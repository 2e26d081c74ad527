"""Bringing tasks in from other tools, and taking a workspace out again."""
