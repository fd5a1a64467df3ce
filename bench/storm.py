"""A storm of hold mails over LMTP, from a process of its own so that it takes no time from the one that measures."""

import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from tests.mail.post import BOT, hold_mail
from tests.support import REPOSITORY

CONNECTIONS = 4


@contextmanager
def storm(port, cluster, count):
    """Yields the sender, once it has begun. When all are accepted it prints the seconds that took, and ends."""
    command = [sys.executable, "-m", "bench.storm", str(port), str(cluster), str(count)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=REPOSITORY) as sender:
        try:
            sender.stdout.readline()
            yield sender
        finally:
            sender.kill()


def seconds_to_accept(port, cluster, count):
    with storm(port, cluster, count) as sender:
        return float(sender.stdout.readline())


def _send(port, mails):
    """Lighter than smtplib, which would be the slowest part and so make all servers look alike."""
    with socket.create_connection(("127.0.0.1", port), timeout=60) as server, server.makefile("rb") as replies:

        def say(line):
            server.sendall(line + b"\r\n")
            while (reply := replies.readline())[3:4] == b"-":
                pass
            assert reply[:1] in (b"2", b"3"), reply

        replies.readline()
        say(b"LHLO storm")
        for mail in mails:
            for line in (b"MAIL FROM:<condor@submit.example.org>", f"RCPT TO:<{BOT}>".encode(), b"DATA", mail + b"."):
                say(line)


def _blow(port, cluster, count):
    model = hold_mail("0.0").replace(b"\n", b"\r\n")

    def share(first):
        tasks = range(first, count, CONNECTIONS)
        _send(port, (model.replace(b"ob 0.0", b"ob %d.%d" % (cluster, task)) for task in tasks))

    print("begun", flush=True)
    start = time.perf_counter()
    with ThreadPoolExecutor(CONNECTIONS) as threads:
        list(threads.map(share, range(CONNECTIONS)))
    print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    _blow(*map(int, sys.argv[1:]))
