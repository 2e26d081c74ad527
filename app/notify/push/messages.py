"""What a push says. Safari shows its `notification` as Declarative Web Push; elsewhere the service worker does."""

import orjson

from app.core.replies import Reply, clip, lean
from app.core.settings import settings
from app.core.workspace_paths import workspace_path
from app.notify import notices
from app.notify.notices import Notice

MAX_BYTES = 2700
"""The standard allows 3,993, but Firefox on Android takes only about 2,900 once it is encrypted."""
_SUMMARY_LINES = 4
_DECLARED_BODY = 180  # About what an iPhone shows.


def about(workspace_id: int, news: list[Notice], waiting: int) -> Reply:
    shared = {"workspace": workspace_id, "count": waiting}
    return _fitted(shared | (_single(news[0]) if len(news) == 1 else _summary(workspace_id, news)))


def test_message() -> Reply:
    body = "Your agents’ questions will arrive like this."
    return _fitted({"kind": "test", "title": "Dibs can reach you", "body": body, "url": "/inbox", "tag": "test"})


def alert(title: str, body: str, tag: str) -> Reply:
    return _fitted({"kind": "alert", "title": title, "body": body, "url": "/settings/account", "tag": tag})


def digest(workspace_id: int, title: str, body: str) -> Reply:
    url = workspace_path(workspace_id, "/digest")
    return _fitted({"kind": "digest", "title": title, "body": body, "url": url, "tag": f"digest-{workspace_id}"})


def _single(notice: Notice) -> Reply:
    return lean(
        kind=notice.topic,
        title=notice.headline,
        body=notice.text,
        url=notice.path,
        tag=notice.id,
        itemId=notice.item_id,
        taskId=notice.task_id,
        options=notice.options,
    )


def _summary(workspace_id: int, news: list[Notice]) -> Reply:
    lines = [notice.headline for notice in news[:_SUMMARY_LINES]]
    more = [f"and {len(news) - len(lines)} more"] if len(news) > len(lines) else []
    path = "/inbox" if any(notice.item_id for notice in news) else "/digest"
    return {
        "kind": "summary",
        "title": notices.summary(news),
        "body": "\n".join(lines + more),
        "url": workspace_path(workspace_id, path),
        "tag": f"summary-{workspace_id}",
    }


def _fitted(message: Reply) -> Reply:
    while len(orjson.dumps(whole := message | _declarative_push(message))) > MAX_BYTES and len(message["body"]) > 1:
        # A button sends its option as the answer, so an option goes whole or not at all.
        if message.get("options"):
            message = message | {"options": message["options"][:-1], "moreOptions": True}
        else:
            message = message | {"body": clip(message["body"], len(message["body"]) * 3 // 4), "moreOptions": True}
    return whole


def _declarative_push(message: Reply) -> Reply:
    """With `navigate`, a tap opens the item even if the app was closed."""
    badge = lean(app_badge=message.get("count"))
    notification = {
        "title": message["title"],
        "body": clip(message["body"], _DECLARED_BODY),
        "navigate": settings().base_url + message["url"],
        "tag": message["tag"],
    }
    # WebKit first read the badge inside the notification, and the standard has it beside.
    return {"web_push": 8030, "notification": notification | badge} | badge
