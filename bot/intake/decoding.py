"""Bytes to text."""

import codecs
import encodings.aliases

from charset_normalizer import CharsetMatch, from_bytes

# Hebrew mail clients use these names for ISO 8859-8 in logical order; Python lacks them.
encodings.aliases.aliases.update(iso_8859_8_i="iso8859_8", iso_8859_8_e="iso8859_8")

_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251", "koi8_r", "cp1255"]
# Logs hold more noise than the default allows. Much above this, UTF-8 starts to lose to other readings.
_MOST_NOISE = 0.5


def guess(content: bytes) -> CharsetMatch | None:
    """The text and its encoding. None if it is not text."""
    readings = from_bytes(content, cp_isolation=_ENCODINGS, threshold=_MOST_NOISE, preemptive_behaviour=False)
    # Best first. But a short text's one UTF-8 dash can look more like a word in an old code page.
    return min(readings, key=lambda reading: reading.encoding != "utf_8", default=None)


def decode(content: bytes, charset: str | None = None) -> str | None:
    """None if it is not text. `charset` is what a mail declares."""
    if charset and charset != "us-ascii" and _is_known(charset):
        return content.decode(charset, "replace")
    best = guess(content)
    return None if best is None else str(best)


def _is_known(charset: str) -> bool:
    try:
        return codecs.lookup(charset)._is_text_encoding and charset not in ("idna", "punycode", "undefined")
    except (LookupError, ValueError):
        return False
