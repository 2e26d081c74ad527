"""Where MCP is served, and what the smaller address offers. The command line reads this too, so it imports nothing."""

MCP_PATH = "/api/mcp"
LOOP_PATH = "/api/mcp/loop"
"""The same server with only the tools that a working agent needs, since it pays for each on every turn."""

CLAIMING_TOOLS = ("get_my_work", "start_task")
WORKING_TOOLS = (
    "report_progress",
    "request_input",
    "complete_task",
    "release_task",
    "add_comment",
    "attach_file",
    "create_task",
    "record_decision",
    "fetch",
    "search",
    "get_context",
)
"""All that an agent needs once it holds a task."""


def server_of(endpoint: str) -> str:
    """The server's own address, from that or from either of its MCP addresses."""
    return endpoint.rstrip("/").removesuffix(LOOP_PATH).removesuffix(MCP_PATH)
