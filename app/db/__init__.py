"""Storage: tables, transactions, history, the outbox and waking waiters."""
