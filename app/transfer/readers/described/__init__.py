"""Trackers whose CSV is described as data, in trackers.toml."""
