"""What a browser needs to renew its subscription, which browsers and push services end without saying."""

from app.core.replies import Reply, lean
from app.db.sql import database
from app.db.tables.notifications import Subscription
from app.notify.push.service import ALL_ENDED, public_key


def expected_of(person_id: str, device_id: str) -> Reply:
    """`wanted` if the person turned pushes on here, the `endpoint` that still takes them, and a `warning` to show."""
    with database() as sql:
        subscriptions = sql.all(
            Subscription,
            """SELECT s.* FROM push_subscriptions s JOIN devices d ON d.id = s.device_id
               WHERE d.person_id = %(person)s""",
            person=person_id,
        )
    here = next((each for each in subscriptions if each.device_id == device_id), None)
    all_ended = subscriptions and all(each.ended_at for each in subscriptions)
    return lean(
        wanted=here is not None,
        publicKey=public_key() if here else None,
        endpoint=here.endpoint if here and not here.ended_at else None,
        endedEndpoint=here.endpoint if here and here.ended_at else None,
        warning=ALL_ENDED if all_ended else None,
    )
