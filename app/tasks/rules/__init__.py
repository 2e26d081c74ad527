"""Rules about tasks that other features share."""
