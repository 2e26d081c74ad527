"""Sending and printing runs' logs."""
