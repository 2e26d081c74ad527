"""Bringing accepted patches to the trunk. The server keeps the line and the lease, and runners do the git work."""
