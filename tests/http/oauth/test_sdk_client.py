"""The official MCP client finds its own way in, against a real server."""

import re
from html import unescape

import anyio
import httpx2
import requests
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from tests.sdk import use


def approve(address, cookies):
    with requests.Session() as browser:
        browser.cookies.update(cookies)
        page = browser.get(address)
        fields = re.findall(r'type="(?:hidden|text)" name="(csrf_token|workspace|name)" value="(.*?)"', page.text)
        browser.post(page.url, {name: unescape(value) for name, value in fields} | {"scope": "write"})


def test_the_sdk_signs_in_works_and_refreshes_by_itself(team, owner, server, clock):
    task, asked = team.task(), []

    async def work():
        async def open_url(address):
            asked.append(address)
            group.start_soon(anyio.to_thread.run_sync, approve, address, owner.cookies(server.url))

        async with (
            anyio.create_task_group() as group,
            httpx2.AsyncClient(auth=BrowserAuth("SDK", open_url=open_url), timeout=30) as http,
            Client(streamable_http_client(f"{server.url}/api/mcp", http_client=http)) as client,
        ):
            assert "trash_task" not in [tool.name for tool in (await client.list_tools()).tools]
            clock.advance(hours=9)
            assert (await use(client, "start_task", id=task))["ok"]

    anyio.run(work)
    assert (len(asked), owner.fetch(id=task)["assignee"]) == (1, "SDK")
