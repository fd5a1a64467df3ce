"""A 10 MB event log and a 10 MB error file, beside a tenth of each: uploaded in chat to the running service."""

import asyncio
import itertools
import statistics
import time

from bench.running import MEMORY_TARGET, running_in, watching_memory
from bench.timing import report_growth
from tests.slack.workspace import running_workspace
from tests.support import DATA

_ABORTED = (DATA / "captures/htcondor/abort/job.log").read_text()
_ROUNDS = 3


def main(size=10_000_000):
    asyncio.run(_measure(size))


def _event_log(size):
    """A real job's events, over again for each job of a cluster. Returns the file and what the answer must say."""
    jobs = size // len(_ABORTED)
    return "".join(_ABORTED.replace("(009.000.", f"(009.{task:03}.") for task in range(jobs)), f"{jobs} jobs"


def _error_file(size):
    lines = (
        f"step {step}: loss={1 / (step + 1):.6f}\nWARNING: retrying /data/run{step}/events.root, error code {step % 7}\n"
        for step in itertools.count()
    )
    text = "".join(itertools.islice(lines, size // 60))[:size]
    return f"{text}\nTraceback (most recent call last):\nModuleNotFoundError: No module named 'uproot'\n", "uproot"


async def _measure(size):
    users = (f"U{number}" for number in itertools.count())

    async def explained(name, text, expected):
        user, start = next(users), time.perf_counter()
        await slack.tell(user, "", files=[slack.upload(name, text.encode())])
        answer = await slack.next_for(user, 300)
        assert expected in answer.text, answer.text
        return time.perf_counter() - start

    async with running_workspace() as slack, running_in(slack, desk={"max_upload_mb": 16}) as service:
        with watching_memory(service.process.pid) as memory:
            for title, name, make in (("event log", "job.log", _event_log), ("error file", "job.err", _error_file)):
                files = make(size), make(size // 10)
                # This one only loads the reader and the entry.
                await explained(name, *make(size // 100))
                pairs = [[await explained(name, *file) for file in files] for _ in range(_ROUNDS)]
                report_growth(f"A {size / 1e6:g} MB {title}", *map(statistics.median, zip(*pairs, strict=True)))
    print(f"Peak of the service with its children and Redis: {max(memory):.0f} MB (target: {MEMORY_TARGET})")
