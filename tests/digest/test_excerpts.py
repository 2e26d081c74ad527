from tests.steps import start


def test_an_excerpt_drops_bold_marks_and_keeps_code_as_it_is(team, owner, agent):
    code = "in __init__.py, src/**/a/**/b and 2**3 + 4**5"
    agent.complete_task(leaseToken=start(agent, team.task()), outcome=f"Free from **€50**, {code}")
    assert owner.get_digest()["done"][0]["text"] == f"Free from €50, {code}"
