"""Rules about runners that other features share."""
