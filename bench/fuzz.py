"""Looks for input that crashes a reader, or whose time grows faster than its size. `FUZZ_SEED` picks another run."""

import os
import random
import signal
import time
import traceback

from bot import InputError
from tests.fuzz.mangling import mangled, repetitive
from tests.support import explain

DAMAGED, REPETITIVE = int(os.environ.get("FUZZ_DAMAGED", "3000")), int(os.environ.get("FUZZ_REPETITIVE", "1000"))
SMALL, LARGE = 20_000, 100_000
PATIENCE = 3


def main() -> None:
    chance, faults = random.Random(os.environ.get("FUZZ_SEED", "0")), set[str]()
    signal.signal(signal.SIGVTALRM, _give_up)
    explain("my job was killed")  # Fits the classifier.
    for _ in range(DAMAGED):
        _cpu_seconds(mangled(chance), faults)
    for _ in range(REPETITIVE):
        of_size = repetitive(chance)
        small = _cpu_seconds(of_size(SMALL), faults)
        if 0.1 < small < PATIENCE and (large := _cpu_seconds(of_size(LARGE), faults)) > 2 * small * LARGE / SMALL:
            _report(f"{small:.2f} s grew to {large:.2f} s: {of_size(SMALL)[SMALL // 2 :][:60]!r}", faults)
    print(f"{DAMAGED} damaged and {REPETITIVE} repetitive inputs: {len(faults)} faults")


def _cpu_seconds(text: str, faults: set[str]) -> float:
    start = time.process_time()
    signal.setitimer(signal.ITIMER_VIRTUAL, PATIENCE)
    try:
        explain(text)
    except InputError:
        pass
    except Exception as error:
        ours = [
            frame
            for frame in traceback.extract_tb(error.__traceback__)
            if "/bot/" in frame.filename or "/knowledge/" in frame.filename
        ]
        places = " < ".join(f"{frame.filename.rpartition('/bot/')[2]}:{frame.lineno}" for frame in ours[:-3:-1])
        _report(f"{type(error).__name__} at {places}", faults)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.process_time() - start


def _report(fault: str, faults: set[str]) -> None:
    if fault not in faults:
        print(fault, flush=True)
    faults.add(fault)


def _give_up(number: int, frame: object) -> None:
    raise TimeoutError
