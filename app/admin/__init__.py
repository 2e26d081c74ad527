"""Commands for whoever holds the server's account."""
