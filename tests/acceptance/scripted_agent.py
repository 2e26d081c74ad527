"""An agent process that follows the server's instructions with the official client, and logs what it does."""

import asyncio
import json
import sys

from tests.sdk import connected, use


def say(what, task):
    print(json.dumps([what, task]), flush=True)


async def work(client, run):
    task, briefing, lease = run["task"], run.get("briefing", {}), {"leaseToken": run["leaseToken"]}
    labels, receipt = task.get("labels", []), {"outcome": f"Finished {task['title']}."}
    if "hangs" in labels and run["fencingToken"] == 1:
        say("hanging", task["id"])
        while True:
            await use(client, "report_progress", note="Half way.", **lease)
            await asyncio.sleep(run["renewEverySeconds"])
    if "asks" in labels:
        question = {"question": "Which bound comes first?", "options": ["Hoeffding", "Bernstein"], "waitSeconds": 50}
        while not (reply := await use(client, "request_input", **question, **lease))["answered"]:
            pass
        receipt["outcome"] = f"Used {reply['answer']}."
    if "approvedStep" in briefing:
        receipt["outcome"] = f"Did: {briefing['approvedStep']}"
    elif task.get("needsReview"):
        receipt["nextStep"] = "Publish the release."
    assert (await use(client, "complete_task", **receipt, **lease))["ok"]


async def main(url, token):
    async with connected(url, token) as client:
        while True:
            run = await use(client, "start_task", waitSeconds=50)
            if run["ok"]:
                await work(client, run)


asyncio.run(main(*sys.argv[1:]))
