"""The desk: all that the channels share, in one object."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TypeVar

from bot.assistant import STRANGER, Assistant
from bot.desk.attempts import DEAD_LETTERS, Lane
from bot.desk.channels import ChatEvent, ChatOutlet
from bot.desk.chat.conversation import Conversation
from bot.desk.chat.escalation import Escalation
from bot.desk.chat.memory import Memory
from bot.desk.fixes.service import Fixes
from bot.desk.incidents.board import Incidents
from bot.desk.leases import Leases
from bot.desk.outbox import Outbox
from bot.desk.people import People
from bot.desk.private_redis import private_redis, server_program
from bot.desk.queue import Queue, open_queue
from bot.desk.statistics import Statistics
from bot.desk.store import DAY
from bot.desk.watches import Watches
from bot.model import Answer, Asker, Detail, Message
from bot.settings import Settings

T = TypeVar("T")

# Most of a thread's time goes to waiting for a scheduler, and a frozen one must not use them all up.
_THREADS: dict[Lane, int] = {"chat": 64, "mail": 4}


class Desk:
    """A `ChatInbox`. Make one with `open_desk`, put the outlets in `chats` and `outbox.mail`, and `run` it."""

    def __init__(self, assistant: Assistant, queue: Queue, durable: bool) -> None:
        self.assistant, self.settings = assistant, assistant.settings
        self.durable = durable
        """False in the memory trial, where nothing survives the process and mail intake must stay off."""
        self.retention = self.settings.desk.retention_days * DAY
        """Seconds. Nothing about a job or a question may be stored for longer."""
        self.chats: dict[str, ChatOutlet] = {}
        """By `Person.channel`."""
        self.queue, self.store = queue, queue.store
        self.leases = Leases(self.store, self.settings.redis.lease)
        self.people = People(self.store, self.leases, self.settings, self.chats)
        self.watches = Watches(self.store, self.leases)
        self.memory = Memory(self.store, self.retention)
        self.outbox = Outbox(queue, self.people, self.memory, self.chats)
        self.statistics = Statistics(self.store, self.retention)
        self.incidents: Incidents = Incidents(self)
        self._threads = {lane: ThreadPoolExecutor(count, lane) for lane, count in _THREADS.items()}
        self.escalation: Escalation = Escalation(self)
        self.fixes: Fixes = Fixes(self)
        self._conversation = Conversation(self)

    async def accept(self, event: ChatEvent) -> None:
        """Returns once the event is stored. On `StoreError`, have the sender try again."""
        await self._conversation.accept(event)

    async def in_thread(self, work: Callable[[], T], lane: Lane = "mail") -> T:
        """For whatever blocks. Each lane has its own threads, so chat never waits behind mail."""
        return await asyncio.get_running_loop().run_in_executor(self._threads[lane], work)

    async def answer(
        self,
        message: Message,
        asker: Asker = STRANGER,
        *,
        offline: bool = False,
        detail: Detail = "full",
        lane: Lane = "mail",
    ) -> Answer:
        """`Assistant.answer`, in a thread, led by what is known to be wrong with the cluster."""
        plain = await self.in_thread(
            lambda: self.assistant.answer(message, asker, offline=offline, detail=detail), lane
        )
        return await self.incidents.lead(plain, message.text, detail, lane)

    async def run(self) -> None:
        """Works on the queue until cancelled. Name every task before this."""
        await self.queue.run()

    async def tidy(self) -> None:
        """Drops what is past its retention and has no time to live of its own."""
        await self.store.trim(DEAD_LETTERS, self.retention)
        await self.statistics.trim()
        await self.fixes.trail.trim()
        await self.incidents.trim()
        await self.watches.trim(self.retention)

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown(wait=False, cancel_futures=True)


@asynccontextmanager
async def open_desk(settings: Settings, assistant: Assistant | None = None) -> AsyncIterator[Desk]:
    """On `redis.url`; else on a private server in `data_dir`; else, with no server installed, in memory."""
    async with AsyncExitStack() as stack:
        url = settings.redis.url
        if not url and (program := server_program()):
            url = await stack.enter_async_context(private_redis(program, settings.data_dir / "redis"))
        if not url or url == "memory://":
            url = f"memory://{secrets.token_hex(8)}"
        queue = await stack.enter_async_context(open_queue(url, settings))
        desk = Desk(assistant or Assistant(settings), queue, durable=not url.startswith("memory:"))
        stack.callback(desk.close)
        yield desk
