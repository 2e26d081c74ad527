"""A whole workspace as one JSON file, out and back in."""
