"""Attaching a file, in a rush."""

PASTE = """() => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File(["TypeError"], "console.log"));
  const paste = Object.assign(new Event("paste", { bubbles: true, cancelable: true }), { clipboardData });
  document.getElementById("comment-body").dispatchEvent(paste);
  return true;
}"""


def test_a_comment_that_is_sent_during_its_upload_has_the_file_once(rush, team, owner):
    task = team.task()
    rush.open(f"/tasks/{task}", owner)
    rush.type("It fails like this.", into="#comment-body")
    rush.browser.wait_for(PASTE)
    rush.press("Comment", "#add-comment button")
    rush.sees("console.log", ".comment")
    rush.rest()
    comments = [each for each in owner.fetch(id=task)["comments"] if each["by"] == owner.name]
    assert [[file["name"] for file in each["files"]] for each in comments] == [["console.log"]]
