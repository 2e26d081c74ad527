"""Mailing an invitation while its maker waits, so that the page can say whether the mail server took it."""

from concurrent.futures import ThreadPoolExecutor

from app.accounts.invitations import NewInvitation
from app.db.outbox import Failed
from app.notify.mail import smtp

# The page shows the link only once, so it must arrive before a browser or a proxy gives up on it.
WAIT_SECONDS = 8


def mail_invitation(invitation: NewInvitation, to: str) -> str | None:
    """What went wrong, if anything did. Call it outside any transaction."""
    subject = f"{invitation.inviter} invited you to {invitation.workspace}"
    text = f"{subject}, a board on Dibs that people and agents share.\n\nThis link works once, for a week."
    sender = ThreadPoolExecutor(1)
    sending = sender.submit(smtp.send, smtp.letter(to, subject, text, invitation.link_to_mail, "Accept the invitation"))
    sender.shutdown(wait=False)
    try:
        sending.result(WAIT_SECONDS)
    except Failed as failure:
        return f"It was not mailed. {failure.reason}"
    except TimeoutError:
        return "The mail server is slow, and has not taken it yet. It may still arrive."
    return None
