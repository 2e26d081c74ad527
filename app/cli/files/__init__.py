"""Sending files to a task, and taking them from one."""
