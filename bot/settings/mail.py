"""Settings for mail, digests and polling."""

from pathlib import Path

from bot.settings.bounds import Seconds
from knowledge.schema import Record


class MailSettings(Record, frozen=True):
    lmtp: str | None = None
    smtp_url: str | None = None
    sender: str | None = None
    spool: Path | None = None
    trusted: bool = False


class DigestSettings(Record, frozen=True):
    wait: Seconds = 30
    interval: Seconds = 300


class PollSettings(Record, frozen=True):
    interval: Seconds = 60
