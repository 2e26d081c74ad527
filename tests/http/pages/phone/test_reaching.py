from tests.accounts.visiting import Visitor


def test_a_server_on_localhost_leads_through_tailscale(owner, configure):
    configure(url=None, port=7500)
    page = Visitor(owner).get("/settings/phone").text
    assert "A phone cannot reach this server" in page and "dibs up --tailscale --port 7500" in page
    assert "Show a pairing code" not in page
