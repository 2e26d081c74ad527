"""Rules about patches that other features share."""
