"""HTTP requests to addresses that users give, and where those may go."""
