"""The reply to each form: see app/http/pages/resends.py."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from app.db.tables.base import Base


class FormReply(Base):
    __tablename__ = "form_replies"

    hash: Mapped[bytes] = mapped_column(primary_key=True)
    encrypted: Mapped[bytes | None]  # Null while the form is being carried out.
    expires_at: Mapped[datetime]
