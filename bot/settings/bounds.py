"""Ranges that several settings share."""

from typing import Annotated

from msgspec import Meta

# Larger values, and `inf`, overflow dates and timers.
_MOST = 10**9

Seconds = Annotated[float, Meta(ge=0, le=_MOST)]
Positive = Annotated[int, Meta(gt=0, le=_MOST)]
