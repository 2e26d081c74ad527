import json

import pytest

from app.accounts.links import sign_in_link
from app.core.own_tokens import REMOVED, without_own_tokens
from app.notify.webhooks.formats import new_signing_secret
from tests.accounts.visiting import Visitor, site
from tests.http.oauth.client import OAuthClient
from tests.steps import start
from tests.transfer.moving import exported, imported

LEASE = "lt_" + "0a" * 20


def test_every_kind_of_token_is_found(team, owner, agent):
    site()
    oauth = OAuthClient().sign_in(owner)
    tokens = [agent.token, start(agent, team.task()), oauth["access_token"], oauth["refresh_token"]]
    tokens += [new_signing_secret(), "=".join(*owner.cookies("http://localhost:7420").items())]
    assert {without_own_tokens(f"({token})") for token in tokens} == {f"({REMOVED})"}
    link = sign_in_link(owner.person_id)
    assert link.rpartition("/")[2] not in without_own_tokens(link)


@pytest.mark.parametrize("before", ["", "TOKEN_", "\\n", "%3D", "\x1b[32m", "é"])
def test_a_lease_token_is_found_after_anything_but_a_word(before):
    assert without_own_tokens(before + LEASE) == before + REMOVED
    assert without_own_tokens(f"resu{LEASE}") == f"resu{LEASE}"


def test_no_argument_form_or_import_stores_a_token(team, owner, agent):
    task = team.task(f"Use {agent.token}", labels=[LEASE], verification=[{"type": "string_check", "absent": [LEASE]}])
    lease = start(agent, task)
    agent.report_progress(leaseToken=lease, note=f"Calling with {lease}")
    agent.request_input(leaseToken=lease, question=f"Is {agent.token} right?", options=json.dumps([lease, "No"]))
    assert Visitor(owner).post(f"/tasks/{task}/comments", body=f"Mine is {owner.token}").status_code == 303
    receipt = {"outcome": lease, "artifacts": [{"kind": "url", "uri": f"https://example.com/?key={agent.token}"}]}
    agent.complete_task(leaseToken=lease, learnings=[{"content": lease}], **receipt)
    imported(owner, f"Title,Description\nDeploy,Bearer {agent.token}\n")
    stored = json.dumps(exported(owner))
    assert [token for token in (agent.token, owner.token, lease, LEASE) if token in stored] == []
    assert all(f"{words} {REMOVED}" in stored for words in ("Use", "Calling with", "Mine is", "Bearer"))


def test_a_token_inside_an_object_that_a_receipt_turns_into_text_is_removed(team, agent):
    token = agent.start_task(id=(task := team.task()))["leaseToken"]
    odd = [{"sent": token}, {token: 2**70}, [{"sent": token}]]
    agent.complete_task(leaseToken=token, outcome="Done.", claims=odd, notDone=odd, unknowns=odd, artifacts=odd)
    receipt = str(agent.fetch(id=task)["receipt"])
    assert (token in receipt, receipt.count("[secret removed]")) == (False, 12)
