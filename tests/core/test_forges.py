import pytest

from app.core.forges import forge_of


@pytest.mark.parametrize(
    ("address", "branch"),
    [
        ("git@github.com:us/Menu.git", "https://github.com/us/Menu/tree/a/b%23c"),
        ("github.com/us/menu", "https://github.com/us/menu/tree/a/b%23c"),
        (
            "ssh://git@gitlab.example.com:2222/us/team/menu.git",
            "https://gitlab.example.com/us/team/menu/-/tree/a/b%23c",
        ),
        ("http://token@gitea.lan:3000/us/menu/", "http://gitea.lan:3000/us/menu/src/branch/a/b%23c"),
        ("git@ssh.dev.azure.com:v3/us/shop/menu", "https://dev.azure.com/us/shop/_git/menu?version=GBa/b%23c"),
        *(
            (other, None)
            for other in ("/srv/menu.git", "../menu", "work:us/menu", "us/menu", "javascript://a.b/%0aalert")
        ),
    ],
)
def test_a_git_address_leads_to_its_forge_or_to_nothing(address, branch):
    forge = forge_of(None, address)
    assert (forge and forge.branch("a/b#c")) == branch
