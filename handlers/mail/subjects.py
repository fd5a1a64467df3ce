"""Tells a scheduler's job notification by its subject. Standard library only."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from knowledge.schema import Scheduler

_TAG = r"(?:\[[^\]]{1,40}\] )?"
SUBJECTS: "dict[Scheduler, str]" = {
    "htcondor": r"(?:HT)?Condor Job \d+\.\d+",
    "slurm": r"(?:[\w.-]{1,64} )?(?:Slurm|SLURM) (?:Array (?:Summary|Task) )?Job_id=\d+",
    "gridengine": r"(?:S?GE \S{1,20}: )?(?:Job|Job-array task) \d[\d.]{0,30} \(",
    "pbs": r"PBS JOB \d+",
    "lsf": r"Job \d+(?:\[\d+\])?: <",
}


def notifier(subject: str) -> "Scheduler | None":
    """None for a reply or a forward, and for what a scheduler writes to its administrators."""
    return next((scheduler for scheduler, pattern in SUBJECTS.items() if re.match(_TAG + pattern, subject)), None)
