"""The fault run: agents and a person work on several servers while those crash, and their history is then checked."""
