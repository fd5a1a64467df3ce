"""Slurm's part of `jobdoctor check`."""

from bot.schedulers.slurm.check.draft import read
from bot.schedulers.slurm.check.offer import offer
from bot.schedulers.slurm.check.options import usual_name

DIRECTIVE = r"#SBATCH\b"

__all__ = ["DIRECTIVE", "offer", "read", "usual_name"]
