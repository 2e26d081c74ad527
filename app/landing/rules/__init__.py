"""Rules about landing that other features share."""
