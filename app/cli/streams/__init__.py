"""Turning each client's output into the one set of events in `events`."""
