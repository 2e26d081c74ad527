"""A parent task's subtasks, drawn with their dependencies."""
