"""The board, and the other pages that show tasks."""
