"""Rules about schedules that other features share."""
