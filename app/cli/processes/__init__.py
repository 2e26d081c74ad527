"""Starting a command for the runner or the lander, and ending every process that it started."""
