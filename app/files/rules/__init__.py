"""What other features need of files."""
