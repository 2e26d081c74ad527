"""Rules about leases and runs that other features share."""
