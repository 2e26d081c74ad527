"""`dibs demo`: a throwaway board, and scripted agents that work on it over MCP."""
