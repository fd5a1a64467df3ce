"""Ranges that several settings share."""

from typing import Annotated

from msgspec import Meta

Seconds = Annotated[float, Meta(ge=0)]
Positive = Annotated[int, Meta(gt=0)]
