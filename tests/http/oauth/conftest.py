import pytest

from tests.http.oauth.client import OAuthClient


@pytest.fixture
def client(services):
    return OAuthClient()
