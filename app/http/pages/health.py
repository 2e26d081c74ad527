"""Whether this server is alive, whether it can serve, and its metrics."""

import hmac
from collections.abc import Iterator
from contextlib import suppress

from flask import Blueprint, Response, abort, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily

from app.core.ids import hashed
from app.core.observe import metrics
from app.core.refusals import Refusal, unavailable
from app.core.settings import settings
from app.db import outages, signals, worker_pulse
from app.db.sql import database
from app.http.bearer import json_response, refusal_response

routes = Blueprint("health", __name__)

_GAUGES = {
    "live_runs": "Runs under a lease.",
    "open_items": "Inbox items that wait for a person.",
    "oldest_item_seconds": "The age of the oldest of them.",
    "outbox_due": "Jobs that are due and not started.",
    "outbox_lag_seconds": "How long the oldest of them has been due.",
    "workers": "Workers heard from lately.",
}
_STATE = """
    SELECT (SELECT count(*) FROM runs WHERE ended_at IS NULL AND expires_at > dibs_now()) AS live_runs,
           (SELECT count(*) FROM workers WHERE seen_at > dibs_now() - %(silence)s) AS workers, items.*, outbox.*
    FROM (SELECT count(*) AS open_items, extract(epoch FROM dibs_now() - min(created_at)) AS oldest_item_seconds
          FROM items WHERE settled_at IS NULL AND (snoozed_until IS NULL OR snoozed_until <= dibs_now())) items,
         (SELECT count(*) AS outbox_due, extract(epoch FROM dibs_now() - min(run_at)) AS outbox_lag_seconds
          FROM outbox WHERE run_at <= dibs_now() AND (held_until IS NULL OR held_until <= dibs_now())) outbox
"""


@routes.get("/healthz")
def alive() -> Response:
    return json_response('{"ok":true}')


@routes.get("/readyz")
def ready() -> Response:
    """It borrows from the pool that calls use, so it cannot be ready while they hang."""
    try:
        if fault := outages.lasting_fault():
            raise fault
        with database() as sql:
            if sql.value(
                bool, "SELECT current_setting('transaction_read_only')::bool, EXISTS (SELECT FROM workspaces)"
            ):
                raise unavailable("The database is read-only.")
    except Refusal as refusal:
        return refusal_response(refusal, request)
    return alive()


class _Everything:
    def collect(self) -> Iterator[Metric]:
        if metrics.meters:
            yield from metrics.meters.collect()
        state = {}
        with suppress(Refusal), database() as sql:  # The other metrics are still wanted during an outage.
            (state,) = sql.records(_STATE, silence=worker_pulse.SILENCE)
        yield GaugeMetricFamily("dibs_postgres_up", "Whether Postgres answers.", bool(state))
        yield GaugeMetricFamily("dibs_redis_up", "Whether Redis answers.", signals.redis_is_up())
        for name, meaning in _GAUGES.items() if state else ():
            yield GaugeMetricFamily(f"dibs_{name}", meaning, float(state[name] or 0))


@routes.get("/metrics")
def scrape() -> Response:
    if not (token := settings().metrics_token):
        abort(404)
    sent = request.authorization and request.authorization.token
    if not (sent and hmac.compare_digest(hashed(sent), hashed(token))):
        return Response("Send DIBS_METRICS_TOKEN as a bearer token.\n", 401, {"WWW-Authenticate": "Bearer"})
    return Response(generate_latest(_Everything()), content_type=CONTENT_TYPE_PLAIN_0_0_4)
