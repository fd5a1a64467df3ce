"""Timing two things side by side."""

import statistics
import time
from collections.abc import Callable


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(
    title: str,
    ours: Callable[[], object],
    reference: Callable[[], object],
    rounds: int = 21,
    target: float | None = None,
) -> None:
    """They take turns, so that a busy machine slows both alike. The first round only warms caches."""
    pairs = [(seconds(ours), seconds(reference)) for _ in range(rounds + 1)][1:]
    mine, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    wanted = f" (target: at most {target})" if target else ""
    print(f"{title}: {mine * 1000:.1f} ms beside {theirs * 1000:.1f} ms, ratio {mine / theirs:.2f}{wanted}", flush=True)


def report_growth(title: str, whole: float, tenth: float) -> None:
    print(f"{title}: {whole:.2f} s beside {tenth:.2f} s for a tenth, ratio {whole / tenth:.1f} (target: at most 12)")
