"""What to ask for next."""

from math import ceil

_MB, _GB = 2**20, 2**30
_ROUND_TIMES = (60, 300, 600, 1800, 3600)


def size_after_kill(reached: int, largest: int | None = None) -> int | None:
    """A stopped job's peak is only a lower bound, so go well past it. None if no machine has more."""
    if largest and largest <= reached:
        return None
    wanted = _round_size(reached * (2 if reached < 16 * _GB else 1.5))
    return min(wanted, largest) if largest else wanted


def memory_after_success(peak: int) -> int:
    return _round_size(max(peak * 1.2, 100 * _MB))


def time_after_kill(reached: int) -> int:
    wanted = 2 * reached
    unit = max(unit for unit in _ROUND_TIMES if unit <= max(wanted / 4, 60))
    return ceil(wanted / unit) * unit


def _round_size(size: float) -> int:
    """Up to the next of 1, 1.5, 2, 3, 4, 6 ... in MB."""
    power = 1 << max(int(size).bit_length() - 1, 21)
    return next(step for step in (power, power * 3 // 2, power * 2) if step >= size)
