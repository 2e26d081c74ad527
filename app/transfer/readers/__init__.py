"""Turning an exported file into a Backlog. Nothing here touches the database."""
