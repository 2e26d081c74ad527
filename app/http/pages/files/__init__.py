"""Attached files in pages."""
