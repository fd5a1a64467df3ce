"""Which schedulers this machine has. Light enough to run before anything else is imported."""

import os
import shutil

# A command that only that scheduler installs.
TELLTALES = {
    "htcondor": "condor_q",
    "slurm": "squeue",
    "gridengine": "qconf",
    "pbs": "pbsnodes",
    "loadleveler": "llq",
    "lsf": "bjobs",
}


def installed() -> list[str]:
    found = [name for name, command in TELLTALES.items() if shutil.which(command)]
    if "htcondor" not in found and os.environ.get("CONDOR_CONFIG", os.devnull) != os.devnull:
        found.insert(0, "htcondor")
    return found
