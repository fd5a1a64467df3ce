"""jobdoctor's Python interface. The names in `__all__` are the public ones.

>>> from bot import Assistant, Message
>>> Assistant().answer(Message("Condor job 8.0 died on signal 11")).findings[0].cause
'exit.segfault'
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bot.assistant import Assistant
    from bot.model import Answer, Asker, Attachment, InputError, Message
    from bot.settings import Settings, SettingsError, load_settings

__all__ = [
    "Answer",
    "Asker",
    "Assistant",
    "Attachment",
    "InputError",
    "Message",
    "Settings",
    "SettingsError",
    "load_settings",
]

_HOMES = {"Assistant": "assistant", "Settings": "settings", "SettingsError": "settings", "load_settings": "settings"}


def __getattr__(name: str) -> object:
    # Loaded on first use: the fetch child imports this package too, and must start fast.
    if name not in __all__:
        raise AttributeError(f"module 'bot' has no attribute {name!r}")
    return getattr(import_module(f"bot.{_HOMES.get(name, 'model')}"), name)
