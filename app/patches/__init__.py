"""The code that runs leave: taking it from runners and hooks, and giving it to people and later runs."""
