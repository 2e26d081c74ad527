"""Webhooks: plain JSON, Slack and ntfy."""
