"""The page of what happened since a person last looked."""
