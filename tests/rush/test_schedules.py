"""Scheduling and mentioning, in a rush."""


def test_run_now_makes_one_copy_and_a_mention_tells_once_though_replies_are_lost(rush, team, owner):
    rush.open(f"/tasks/{team.task(repeat='0 9 * * *')}", owner)
    rush.link.losses.append("reply")
    rush.press("Run now")
    rush.sees("No copy is made while", "#copies")
    rush.type("Ask @coll", into="#comment-body")
    rush.click("#mention-list [role=option]")
    rush.link.losses.append("reply")
    rush.press("Comment", "#add-comment button")
    rush.sees("Ask @Colleague", ".comment")
    rush.rest()
    assert len(team.rows("SELECT number FROM tasks WHERE workspace_id = %(ws)s AND copy_of IS NOT NULL")) == 1
    assert len(team.rows("SELECT id FROM personal_notices WHERE workspace_id = %(ws)s AND topic = 'mention'")) == 1
