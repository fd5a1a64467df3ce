"""Recognises a mail that comes a second time."""

import hashlib
from email.message import Message as Headers


def key_by_content(headers: Headers) -> str | None:
    """A mail server that missed our acknowledgement delivers the mail again, with one more `Received` line."""
    if "Message-ID" not in headers:
        return None
    identity = repr([str(headers[name]) for name in ("Message-ID", "From", "Subject")])
    return hashlib.sha256(identity.encode()).hexdigest()[:32]
