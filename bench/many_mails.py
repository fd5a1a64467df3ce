"""100,000 mails through the service, beside a tenth as many: until delivered digests have counted them all."""

import time

from bench.running import MEMORY_TARGET, running, watching_memory
from bench.storm import storm
from bench.timing import report_growth
from tests.live.labs import eventually, free_port
from tests.mail.post import jobs_in, mail_server, mail_tables

_WAIT = 5


def main(mails=100_000):
    (small, _), (large, memory) = _digested(mails // 10), _digested(mails)
    report_growth(f"{mails:,} mails", large, small)
    print(f"Peak of the service with its children and Redis: {memory:.0f} MB (target: {MEMORY_TARGET})")


def _digested(mails):
    port = free_port()
    with (
        mail_server() as sink,
        running(**mail_tables(sink, port, digest={"wait": _WAIT})) as service,
        watching_memory(service.process.pid) as memory,
        storm(port, 1, mails) as sender,
    ):
        start = time.perf_counter()
        accepted = float(sender.stdout.readline())
        eventually(lambda: jobs_in(sink.to("user1@example.org")) >= mails, 900, pause=0.05)
        total = time.perf_counter() - start
    assert jobs_in(sink.to("user1@example.org")) == mails
    print(
        f"{mails:,} mails: accepted after {accepted:.1f} s, counted in {len(sink.received)} digest(s) after {total:.1f} s"
    )
    # Waiting for the storm to end takes as long for any size, and would flatter the ratio.
    return total - _WAIT, max(memory)
