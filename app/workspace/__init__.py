"""A workspace's settings and columns, and its board at a glance."""
