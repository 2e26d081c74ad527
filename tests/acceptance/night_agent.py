"""The night's agent: a command for `dibs run`. Its argument is a folder whose files say how the night is going."""

import json
import os
import sys
import time
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

COST = 0.5


def call(tool, **arguments):
    dibs = json.loads(Path(os.environ["DIBS_MCP_CONFIG"]).read_text())["mcpServers"]["dibs"]
    address = urlsplit(dibs["url"])
    arguments["leaseToken"] = os.environ["DIBS_LEASE_TOKEN"]
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    connection = HTTPConnection(address.netloc)
    connection.request(
        "POST", address.path, json.dumps(request), dibs["headers"] | {"Content-Type": "application/json"}
    )
    reply = json.loads(json.load(connection.getresponse())["result"]["content"][0]["text"])
    assert reply["ok"], reply


def work(night, given):
    task, title, briefing = given["task"]["id"], given["task"]["title"], given["briefing"]
    if (night / "outage").exists():
        sys.exit("API Error: 529 Overloaded")
    if title == "Rebuild the index":
        (night / "working").touch()
        while not (night / "finish").exists():
            time.sleep(0.1)
    if title == "Choose a currency" and "answers" not in briefing:
        call("request_input", question="Which currency?", options=["Euro", "Yen"])
        return
    if title == "Mend the build":
        Path("broken").unlink()
    elif title.startswith("Reword the banner"):
        Path("banner").write_text("Both wordings\n" if "conflicts" in briefing else f"{title}\n")
    else:
        answers = [each["answer"] for each in briefing.get("answers", [])]
        Path(f"{task}.txt").write_text("\n".join([title, *answers, ""]))
    call("complete_task", outcome=f"Did this: {title}.", usage={"costUsd": COST})


if __name__ == "__main__":
    work(Path(sys.argv[1]), json.load(sys.stdin))
