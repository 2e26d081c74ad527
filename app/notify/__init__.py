"""Push, email and webhooks, sent from the outbox."""
