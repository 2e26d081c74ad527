import asyncio
import re

import pytest
from mcp.shared.exceptions import MCPError

from app.core.actors import Scope
from app.core.refusals import Code
from app.core.replies import to_json
from app.http.mcp.prompts import PROMPTS, get_prompt, listed_prompts
from app.http.mcp.tools import listed
from tests.sdk import connected


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_client_lists_and_fills_prompts(server, agent, mode):
    async def use():
        async with connected(server.url, agent.token, mode) as client:
            return await client.list_prompts(), await client.get_prompt("write_task", {"idea": "Fix {braces}"})

    offered, filled = asyncio.run(use())
    assert [prompt.name for prompt in offered.prompts] == ["write_task", "split_task", "triage_backlog", "work_queue"]
    assert "Fix {braces}" in filled.messages[0].content.text


def test_prompts_name_only_tools_arguments_and_codes_that_exist():
    known = set(re.findall(r"\w+", to_json(listed(Scope.WRITE)).decode())) | set(Code) | {"approvedStep"}
    for prompt in PROMPTS.values():
        assert set(re.findall(r"\b[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+\b", prompt.text)) <= known


@pytest.mark.parametrize(("name", "arguments"), [("nope", {}), ("split_task", {}), ("work_queue", {"projct": "Web"})])
def test_a_wrong_request_is_refused(name, arguments):
    with pytest.raises(MCPError):
        get_prompt(Scope.WRITE, name, arguments)


def test_a_reader_is_offered_none():
    assert listed_prompts(Scope.READ) == []
