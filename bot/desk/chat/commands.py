"""What each chat command does."""

from collections.abc import Awaitable, Callable

from bot.desk.chat import answering, buttons, linking, wishes
from bot.desk.chat.grammar import Command
from bot.desk.chat.handover import hand_over
from bot.desk.chat.turn import Turn
from bot.desk.memory import Question

_HELP = ("ask", "mine", "check", "watch", "notify", "mute", "lang", "link", "settings", "human", "forget")
_NEED_AN_ACCOUNT = ("watch", "unwatch", "mute", "unmute", "notify")


async def carry_out(turn: Turn, command: Command) -> None:
    if command.name in _NEED_AN_ACCOUNT and turn.asker.account is None:
        await turn.say("link_first")
    else:
        await _COMMANDS[command.name](turn, command)


async def _help(turn: Turn, command: Command) -> None:
    lines = [turn.block(f"chat.help_{topic}") for topic in _HELP]
    ending = turn.block("chat.help_ending", "note", count=turn.desk.settings.desk.retention_days)
    await turn.send(turn.reply([turn.block("chat.help", "headline"), *lines, ending]))


async def _mine(turn: Turn, command: Command) -> None:
    if not turn.desk.assistant.fetcher.clusters:
        await turn.say("no_scheduler")
    elif turn.asker.account is None:
        await turn.say("link_first")
    else:
        await answering.ask(turn, Question(own_jobs=True), turn.lang)


async def _as_button(turn: Turn, command: Command) -> None:
    await (buttons.act(turn, turn.previous, command.name) if turn.previous else turn.say("no_answer_yet"))


_COMMANDS: dict[str, Callable[[Turn, Command], Awaitable[None]]] = {
    "help": _help,
    "mine": _mine,
    "more": _as_button,
    "share": _as_button,
    "thanks": lambda turn, command: turn.say("welcome"),
    "human": lambda turn, command: hand_over(turn, command.value or ""),
    "link": linking.link,
    "unlink": linking.unlink,
    "lang": wishes.lang,
    "mute": wishes.mute,
    "unmute": wishes.unmute,
    "notify": wishes.notify,
    "watch": wishes.watch,
    "unwatch": wishes.unwatch,
    "settings": wishes.settings,
    "forget": wishes.forget,
}
