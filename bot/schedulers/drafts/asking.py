"""Asks a cluster's commands what it offers."""

import re

from bot.schedulers.command_cluster import Visit
from bot.settings import ClusterSettings

_MERELY_EMPTY = re.compile(r"(?i)\bno [\w ]{1,40} defined|No such queue")


def visit(cluster: ClusterSettings, timeout: float) -> Visit:
    return Visit(cluster, timeout, _MERELY_EMPTY)
