"""Web push to a person's devices."""
