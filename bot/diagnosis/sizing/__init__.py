"""What to ask for next: after one run (`amounts`), or from many (`advice`)."""

from bot.diagnosis.sizing.amounts import memory_after_success, size_after_kill, time_after_kill, time_after_success

__all__ = ["memory_after_success", "size_after_kill", "time_after_kill", "time_after_success"]
