"""What agents did in a period, and how far it can be trusted."""
