"""Accuracy, speed and memory of answering questions: `python bench/understanding.py [QUESTIONS_FOLDER]`.

It uses the model if `jobdoctor prepare` has run. The questions in bench/questions are model-written and
model-labelled, and nothing is trained or tuned on them.
"""

import json
import resource
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any

from bot import Assistant, Message
from bot.model import Answer
from bot.settings import load_settings


def marks(question: dict[str, Any], answer: Answer) -> Iterator[tuple[str, bool]]:
    causes = [finding.cause for finding in answer.findings] or ["none"]
    right = causes[0] in question["causes"]
    sure = bool(answer.findings) and answer.findings[0].confidence != "possible"
    yield "right first", right
    yield f"right first, {question['lang']}", right
    yield "in the top three", any(cause in question["causes"] for cause in causes[:3])
    yield ("off-topic declined", right) if question["causes"] == ["none"] else ("sure", sure)
    if sure:
        yield "right when sure", right
    yield "language", answer.query.lang == question["lang"]
    yield "job ids", sorted(answer.query.job_ids) == sorted(question["job_ids"])


def median_ms(work: Callable[[str], object], texts: list[str]) -> float:
    """Processor time, which a busy machine disturbs least."""

    def timed(text: str) -> float:
        start = time.process_time()
        work(text)
        return time.process_time() - start

    return 1000 * median(map(timed, texts))


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent / "questions"
    lines = [line for path in sorted(folder.glob("*.jsonl")) for line in path.read_text("utf-8").splitlines()]
    questions = [json.loads(line) for line in lines]
    assistant = Assistant(load_settings(None))
    encoder = assistant.interpreter.classifier().encoder
    print(f"start {'with' if encoder else 'without'} the model: {time.process_time():.1f} s")

    def answer(text: str) -> Answer:
        return assistant.answer(Message(text), offline=True)

    tally = defaultdict(list)
    for question in questions:
        for measure, mark in marks(question, answer(question["text"])):
            tally[measure].append(mark)
    for measure, results in sorted(tally.items()):
        print(f"{measure}: {sum(results)}/{len(results)} ({sum(results) / len(results):.0%})")

    texts = [question["text"] for question in questions[::3]]
    warm = median_ms(answer, texts)
    print(f"warm question: {warm:.1f} ms")
    if encoder:
        bare = median_ms(lambda text: encoder.encode([text]), texts)
        print(f"bare encoder: {bare:.1f} ms; ratio {warm / bare:.2f} (target: at most 3)")
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB (target: under 600)")
    if (fit := resource.getrusage(resource.RUSAGE_CHILDREN)).ru_utime > 1:
        print(f"fitting, in its own process: {fit.ru_utime + fit.ru_stime:.1f} s, {fit.ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main()
