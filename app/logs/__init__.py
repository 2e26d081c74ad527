"""What each run said and did, as its runner reported it."""
