"""Tells a scheduler's job notification by its subject. Standard library only."""

import re

_NOTIFICATION = re.compile(
    r"(?:\[[^\]]{1,40}\] )?(?:"
    r"(?:HT)?Condor Job \d+\.\d+"
    r"|(?:\S{1,64} )?(?:Slurm|SLURM) (?:Array (?:Summary|Task) )?Job_id=\d+"
    r"|(?:S?GE \S{1,20}: )?(?:Job|Job-array task) \d[\d.]{0,30} \("
    r"|PBS JOB \d+"
    r"|Job \d+(?:\[\d+\])?: <"
    r")"
)


def is_notification(subject: str) -> bool:
    """False for a reply or a forward, and for what a scheduler writes to its administrators."""
    return _NOTIFICATION.match(subject) is not None
