"""Tasks that wait for a time, and tasks that repeat."""
