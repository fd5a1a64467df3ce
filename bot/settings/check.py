"""Settings for `jobdoctor check`."""

from knowledge.schema import Record


class CheckSettings(Record, frozen=True):
    ignore: tuple[str, ...] = ()
