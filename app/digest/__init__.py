"""What happened since a person last looked: one page, and a morning push or mail."""
