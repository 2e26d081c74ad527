"""The web server: MCP, REST, OAuth and pages. They only translate."""
