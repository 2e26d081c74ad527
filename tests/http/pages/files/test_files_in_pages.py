from base64 import b64encode

from playwright.sync_api import expect

from tests.files.samples import attach, bomb, image, photo
from tests.http.pages.pages import Plain, agree, button
from tests.http.pages.test_port_keys import sign_in
from tests.steps import item_of, start

GIVE = """(target, [type, name, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([Uint8Array.from(atob(bytes), (each) => each.charCodeAt(0))], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  target.dispatchEvent(type === "paste" ? new ClipboardEvent(type, options) : new DragEvent(type, options));
}"""
REPORT = "# Findings\n\nCheckout fails for **two** kinds of card.\n\n- Visa debit\n- Amex\n\n"


def give(target, how, name, data):
    target.evaluate(GIVE, [how, name, b64encode(data).decode()])


def is_drawn(picture):
    picture.scroll_into_view_if_needed()
    return picture.evaluate("async (image) => (await image.decode(), image.naturalWidth > 0)")


def test_files_are_picked_dropped_and_pasted_on_a_task(new_page, server, team, owner, shots, accessible):
    task = team.task("Checkout button overlaps the total")
    page = sign_in(new_page(), server, owner, f"/tasks/{task}")
    picked = {"name": "photo.jpg", "mimeType": "image/jpeg", "buffer": photo(size=(1200, 900))}
    page.locator("#task-files").get_by_label("Attach files").set_input_files(picked)
    give(page.locator("h1"), "drop", "console.log", b"TypeError")
    give(page.locator("h1"), "drop", "huge.png", bomb())
    expect(page.locator("#files")).to_contain_text("huge.png is an image of 60,000 by 60,000 pixels")
    expect(page.locator("#files .file-row")).to_contain_text("console.log")
    assert is_drawn(page.locator("#files img"))

    page.fill("#comment-body", "It looks like this.")
    give(page.locator("#comment-body"), "paste", "image.png", image(size=(800, 500)))
    expect(page.locator("[name=fileIds]")).to_have_count(1)
    page.reload()
    expect(page.locator("#comment-files")).to_contain_text("image.png")
    give(page.locator("#comment-body"), "paste", "image.png", image("JPEG"))
    button(page, "Comment").click()  # It waits for the second file.
    expect(page.locator(".comment img")).to_have_count(2)
    expect(page.locator("#comment-files li")).to_have_count(0)
    shots(page, "task-files")
    accessible(page)

    page.get_by_role("link", name="photo.jpg").click()
    assert is_drawn(page.locator(".file-whole img"))
    shots(page, "file")
    address = page.locator(".file-whole img").get_attribute("src")
    assert page.request.get(server.url + address).ok
    assert page.request.get(server.url + address.replace("/content", "")).status == 401
    button(page, "Remove").click()
    agree(page)
    expect(page.locator("#history")).to_contain_text("removed the file photo.jpg")


def test_a_review_shows_its_reports_and_a_rework_note_takes_a_photo(new_page, server, team, owner, agent, shots):
    task = team.task("Find why checkout fails", needsReview=True)
    lease = start(agent, task)
    agent.attach_file(id=task, name="report.md", text=f"{REPORT}The token was {agent.token}.")
    agent.attach_file(id=task, name="trace.log", text="<b>line</b>\n" * 5000 + "The end")
    attach(agent, task, "after.png", image(size=(900, 600)))
    agent.complete_task(leaseToken=lease, outcome="Found the cause. The report is attached.")
    agent.attach_file(id=task, name="report.md", text="Swapped")
    page = sign_in(new_page(phone=True), server, owner, f"/inbox/{item_of(team, task)['id']}")
    expect(page.locator(".file-report strong")).to_have_text("two")
    expect(page.locator(".item")).to_contain_text("1 secret removed")
    expect(page.locator(".item")).to_contain_text("Read the other")
    expect(page.locator(".item")).not_to_contain_text("Swapped")
    assert is_drawn(page.locator(".item img"))
    page.get_by_text("Rework").first.click()
    page.get_by_label("Take a photo").set_input_files({"name": "a.jpg", "mimeType": "image/jpeg", "buffer": photo()})
    page.get_by_label("What should change?").fill("Like this.")
    shots(page, "review-files")
    button(page, "Send back").click()
    expect(page.locator(".toast").last).to_contain_text("back with your note")
    assert agent.start_task(id=task)["briefing"]["files"][0]["name"] == "a.jpg"


def test_a_file_is_attached_and_read_to_its_end_without_scripts(server, team, owner):
    task, browser = team.task(), Plain(server, owner)
    assert (
        "Attached long.txt" in browser.post(f"/tasks/{task}/files", files={"file": ("long.txt", "é\n" * 40_000)}).text
    )
    (file,) = owner.fetch(id=task)["files"]
    first = browser.get(f"/files/{file['id']}").text
    rest = browser.get(f"/files/{file['id']}?from={first.partition('?from=')[2].partition(chr(34))[0]}").text
    assert first.count("é\n") + rest.count("é\n") == 40_000
