import pytest

from tests.gunicorn import running_server
from tests.operating.wire import METRICS_TOKEN


@pytest.fixture(scope="module")
def watched(services, tmp_path_factory):
    """A server that logs every request as JSON, and has metrics."""
    settings = {"DIBS_LOG_LEVEL": "info", "DIBS_LOG_FORMAT": "json", "DIBS_METRICS_TOKEN": METRICS_TOKEN}
    with running_server(tmp_path_factory.mktemp("watched"), **settings) as running:
        yield running
