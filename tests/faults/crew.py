"""Prints the tokens of new workspaces. It runs in a process of its own, on the cluster's database."""

import json
import sys

from app.db.migrate import migrate
from tests.team import Team

CONNECTIONS = 16


def crew():
    team = Team()
    agents = [team.agent(f"Agent {number + 1}") for number in range(CONNECTIONS)]
    others = [team.owner, team.agent("Reader", "read"), Team("Next door").person("Outsider", "owner")]
    return {"workspace": team.id, "tokens": {each.name: each.token for each in [*agents, *others]}}


if __name__ == "__main__":
    migrate()
    json.dump([crew() for _ in range(int(sys.argv[1]))], sys.stdout)
