"""A review in a terminal."""

import click

from app.cli.patches.showing import coloured
from tests.http.pages.patches.samples import HEAD, ORDINARY, UNUSUAL, hand_in, new_file
from tests.patches.test_patches import Runner


def test_the_inbox_gives_a_patchs_checks_and_files_and_says_what_is_not_shown(dibs, team, agent, owner):
    files = [*ORDINARY, *(new_file(f"part-{number}", ["x"]) for number in range(60)), *UNUSUAL]
    task = hand_in(Runner(agent), team.task(needsReview=True), files, since_review=ORDINARY)
    said = dibs("inbox", by=owner)
    assert (
        f"Checks, run by {agent.name} on laptop:" in said and "passed  uv run pytest\n        | 214 passed in" in said
    )
    assert "M  shop/checkout/basket.py  +4 -2" in said and f"https://example.com/us/menu/commit/{HEAD}" in said
    assert "NOT SHOWN WHOLE. 1 file is too long to show whole. 1 binary file is only named." in said
    assert f"dibs diff {task} --since-review" in said


def test_a_diff_folds_only_generated_files_and_hides_no_character():
    pretending = new_file("main.py", ["++ b/uv.lock", "run()\x1b[2K\u202e"])
    diff = "".join(each["diff"] for each in (new_file("uv.lock", ["pin"]), pretending))
    diff = diff.replace("b/uv.lock\n@@", "b/uv.lock\n+++ b/uv.lock\n@@")
    shown = click.unstyle("\n".join(coloured(diff, fold=True)))
    assert "+pin" not in shown and "+run()<U+001B>[2K<U+202E>" in shown
    assert "+pin" in "".join(coloured(diff, fold=False))
