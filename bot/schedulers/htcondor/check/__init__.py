"""HTCondor's part of `jobdoctor check`."""

from bot.schedulers.htcondor.check.draft import read
from bot.schedulers.htcondor.check.keys import usual_name
from bot.schedulers.htcondor.check.offer import offer

DIRECTIVE = (
    r"(?i:(?:executable|universe|arguments|request_?\w++|transfer_\w++|(?:docker|container)_image)[ \t]*+="
    r"|queue(?:[ \t]++\d|[ \t]*+$|[ \t].{0,200}\b(?:from|in|matching)\b))"
)

__all__ = ["DIRECTIVE", "offer", "read", "usual_name"]
