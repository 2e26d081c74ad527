"""Mailing an invitation while its maker waits, so that the page can say whether the mail server took it."""

from app.accounts.invitations import NewInvitation
from app.db.outbox import Failed
from app.notify.mail import smtp


def mail_invitation(invitation: NewInvitation, to: str) -> str | None:
    """What went wrong, if anything did."""
    subject = f"{invitation.inviter} invited you to {invitation.workspace}"
    text = f"{subject}, a board on Dibs that people and agents share.\n\nThis link works once, for a week."
    try:
        smtp.send(smtp.letter(to, subject, text, invitation.link_to_mail, "Accept the invitation"))
    except Failed as failure:
        return failure.reason
    return None
