"""The loop that an agent follows: start, report, ask, then complete or release."""
