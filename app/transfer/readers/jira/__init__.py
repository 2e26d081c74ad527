"""Jira's exports, and its two kinds of rich text."""
