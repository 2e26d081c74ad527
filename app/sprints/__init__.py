"""Planning, starting and completing sprints."""
