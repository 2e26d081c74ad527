"""Rules about spending that other features share."""
