"""Rules about what waits for people, which other features share."""
