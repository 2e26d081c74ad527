"""Files on tasks, comments and receipts."""
