"""Landing accepted patches on the trunk, in `dibs run` and `dibs land`."""
