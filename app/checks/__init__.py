"""Checks that the server runs on a task's receipt."""
