"""Requests that Dibs sends on a user's word, and where they may go."""
