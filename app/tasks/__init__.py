"""Tasks: making, reading, editing, moving and removing them."""
