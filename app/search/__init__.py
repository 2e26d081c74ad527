"""Search over tasks and all that is written on them."""
