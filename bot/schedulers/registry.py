"""Finds a scheduler's modules, and imports them only when they are needed."""

from importlib import import_module
from typing import cast

from bot.schedulers.contract import Cluster, ClusterModule, MarkersModule, ReadingModule
from bot.schedulers.detection import installed
from bot.settings import ClusterSettings, Settings
from knowledge.schema import SCHEDULERS, Scheduler


def markers(scheduler: Scheduler) -> dict[str, int]:
    return cast(MarkersModule, import_module(f"bot.schedulers.{scheduler}.markers")).MARKERS


def reader(scheduler: Scheduler) -> ReadingModule:
    return cast(ReadingModule, import_module(f"bot.schedulers.{scheduler}.reading"))


def clusters(settings: Settings) -> list[Cluster]:
    """Those in the settings; if these are silent, those found on this machine."""
    configured = settings.clusters
    if configured is None:
        here = installed()
        configured = tuple(ClusterSettings(name) for name in SCHEDULERS if name in here)
    return [
        cast(ClusterModule, import_module(f"bot.schedulers.{cluster.scheduler}.cluster")).connect(
            cluster, settings.fetch
        )
        for cluster in configured
    ]
