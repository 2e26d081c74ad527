import pytest

from tests.oauth.client import OAuthClient


@pytest.fixture
def client(services):
    return OAuthClient()
