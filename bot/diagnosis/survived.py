"""Whether a known error line is what stopped the program, judged by how it is worded and by what follows it."""

import re
from collections.abc import Sequence

from knowledge.schema import Confidence
from knowledge.signatures import Match

_WARNING = re.compile(
    r"^(?:\S{1,200}:\d+: |[\W\d]{0,40})(?:\w{0,30}warning|warn)\b"
    r"|\b(?:continuing|falling back|retrying|will retry|ignored|ignoring|skipping)\b",
    re.IGNORECASE,
)
# The shell's start-up files, and caches that libraries can do without.
_SIDE_MATTER = re.compile(r"(?:/etc/profile|bashrc|/\.(?:bash_profile|profile|zshrc)).*not found|/\.(?:cache|config)\b")
_FATAL = re.compile(r"(?:[\w.]{0,100}(?:Error|Exception)(?::|$)|Error in |(?:ERROR|FATAL|Error|Fatal error):)")
_TRACEBACK = "Traceback (most recent call last)"
_CHAINED = ("During handling of the above exception", "The above exception was the direct cause")
_FRAME = re.compile(r'File ".*", line \d+')
_TAIL = 50_000


def ceiling(match: Match, matches: Sequence[Match], output: str, *, ended_otherwise: bool) -> Confidence:
    """The most that the line can prove. `ended_otherwise`: the job succeeded, or a signal stopped it."""
    raw = [line for line in output[-_TAIL:].split("\n") if line.strip()]
    lines = [" ".join(line.split()) for line in raw]
    place = next((number for number in reversed(range(len(lines))) if match.line in lines[number]), None)
    if place is None:
        return "certain"
    later = lines[place + 1 :]
    if place and later and _FRAME.match(lines[place - 1]) and raw[place].startswith("    "):
        return "possible"  # A traceback only shows this line of the program.
    known = [other.line for other in matches if not other.cause.startswith("exit.")]
    crashed_later = any(_FATAL.match(line) and line not in known for line in later)
    if _WARNING.search(match.line):
        return "possible" if ended_otherwise or (crashed_later and not _is_last_attempt(match)) else "likely"
    new_traceback = any(line.startswith(_TRACEBACK) for line in later)
    if crashed_later and new_traceback and not any(line.startswith(_CHAINED) for line in later):
        # The program ran on. A failed step of the script may still have left it without its input.
        return "possible" if _SIDE_MATTER.search(match.line) else "likely"
    return "certain"


def _is_last_attempt(match: Match) -> bool:
    """Installers report a dead network only in the warnings before they give up."""
    return match.cause == "env.no-network"
