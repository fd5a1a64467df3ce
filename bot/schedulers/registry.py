"""Finds a scheduler's modules, and imports them only when they are needed."""

from importlib import import_module
from pathlib import Path
from typing import cast

from bot.schedulers.contract import Cluster, ClusterModule, MarkersModule, ReadingModule
from bot.schedulers.detection import installed
from bot.settings import ClusterSettings, Settings, SettingsError
from knowledge.schema import SCHEDULERS, Scheduler

SUPPORTED: tuple[Scheduler, ...] = tuple(
    name for name in SCHEDULERS if (Path(__file__).parent / name / "markers.py").exists()
)


def markers(scheduler: Scheduler) -> dict[str, int]:
    return cast(MarkersModule, import_module(f"bot.schedulers.{scheduler}.markers")).MARKERS


def reader(scheduler: Scheduler) -> ReadingModule:
    return cast(ReadingModule, import_module(f"bot.schedulers.{scheduler}.reading"))


def clusters(settings: Settings) -> list[Cluster]:
    """Those in the settings; if these are silent, those found on this machine."""
    configured = settings.clusters
    if configured is None:
        here = installed()
        configured = tuple(ClusterSettings(name) for name in SUPPORTED if name in here)
    for cluster in configured:
        if cluster.scheduler not in SUPPORTED:
            raise SettingsError(f"clusters: jobs cannot be fetched from {cluster.scheduler}")
    return [
        cast(ClusterModule, import_module(f"bot.schedulers.{cluster.scheduler}.cluster")).connect(
            cluster, settings.fetch
        )
        for cluster in configured
    ]
