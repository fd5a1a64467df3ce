"""Settings for understanding questions."""

from pathlib import Path

from knowledge.schema import Record


class ModelSettings(Record, frozen=True):
    folder: Path | None = None
