"""The `jobdoctor` command's entry point."""

import sys

from bot.schedulers import children, detection


def main() -> None:
    # The bindings take as long to import as everything else together, so they start first, on another core.
    if sys.argv[1:2] == ["why"] and "--offline" not in sys.argv and "htcondor" in detection.installed():
        children.warm_up("bot.schedulers.htcondor.live")
    from handlers.cli.commands import jobdoctor

    jobdoctor()
