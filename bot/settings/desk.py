"""Settings of the running service."""

from knowledge.schema import Record


class RedisSettings(Record, frozen=True):
    url: str | None = None


class HttpSettings(Record, frozen=True):
    listen: str = "127.0.0.1:8080"


class DeskSettings(Record, frozen=True):
    retention_days: int = 30
