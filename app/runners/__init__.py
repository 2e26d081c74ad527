"""The `dibs run` processes that work for a workspace."""
