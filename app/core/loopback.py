"""The command line reads this too, so it imports nothing."""

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
"""The usual names of this machine, as `urlsplit` gives a host."""
