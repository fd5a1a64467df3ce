"""Whether a node fails everyone's jobs.

Each failure is weighed by how surprising it is, given how like jobs fared on other nodes at that time. So a node is
not blamed for being large, for a broken array, or for the one user who always runs on it.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import accumulate, groupby, islice
from math import exp, lgamma, log
from statistics import fmean

from msgspec import Struct

from bot.diagnosis.patterns.window import Outcome, Window

# Every node is looked at all day, so chance must be a far worse explanation than for a single test.
_ODDS = log(50_000)
_BAD_NODE_FAILS = 0.9
# Submissions are sound, flaky or broken: each kind's share, and the beta distribution of its failure rate.
_SUBMISSIONS = ((0.82, 1, 50), (0.10, 1, 1), (0.08, 50, 1))
_BACKGROUND = 0.03
_NEWCOMER = 0.4
_LEAST_FAILURES = 4
_LONGEST_STREAK = 300
_SAME_TIME = 900
_STILL_FAILING = 10
_RECOVERY = 5
_OWN_DOING = ("memory.limit-exceeded", "time.limit-exceeded", "disk.limit-exceeded", "file.input-missing")


class Suspect(Struct, frozen=True):
    node: str
    failures: tuple[Outcome, ...]
    ran: int
    failed_elsewhere: int
    ran_elsewhere: int
    """Jobs of the same users at about that time."""


def node_can_cause(cause: str | None) -> bool:
    return cause not in _OWN_DOING


def streak(window: Window, node: str, after: int = 0) -> list[Outcome]:
    """The node's latest jobs, back to where they began to fail. Empty if too few have."""
    here = window.by_node.get(node, {})
    if not any(job.cause for job in islice(reversed(here), _STILL_FAILING)):
        return []
    own = [job for job in islice(reversed(here), _LONGEST_STREAK) if job.ended > after and job.cause not in _OWN_DOING]
    latest = sorted(own, key=lambda job: job.started, reverse=True)
    scores = list(accumulate(1 if job.cause else -2 for job in latest))
    if max(scores, default=0) < _LEAST_FAILURES:
        return []
    return latest[scores.index(max(scores)) :: -1]


def suspect(window: Window, jobs: Sequence[Outcome], running: Collection[Outcome] = ()) -> Suspect | None:
    """`jobs` are a node's `streak`. `running` are tasks of the same arrays that have not ended."""
    if not jobs:
        return None
    node, failures = jobs[0].node or "", tuple(job for job in jobs if job.cause)
    weights: list[tuple[float, int]] = []
    controls: set[Outcome] = set()
    for own in grouped(jobs, "owner"):
        unmatched: list[tuple[float, int]] = []
        for here in grouped(own, "array"):
            elsewhere = like_jobs_elsewhere(window, here, running)
            controls.update(elsewhere)
            # Failures end first, so the node's own sound tasks may all still be running.
            sound = [job for job in _survivors(here, running) if job.node == node and job.started >= jobs[0].started]
            weight = _weight([*here, *sound], elsewhere)
            (weights if weight[0] < 0 or any(not job.cause for job in elsewhere) else unmatched).append(weight)
        # With nothing to compare, all of one user's failures may be one mistake. Newcomers make many.
        trust = 1 if any(not job.cause for job in window.by_owner[own[0].owner]) else _NEWCOMER
        weights += [(weight * trust, count) for weight, count in sorted(unmatched)[-1:]]
    if sum(weight for weight, _ in weights) < _ODDS:
        return None
    # While jobs fail everywhere, no failure is surprising.
    surprise = log(_BAD_NODE_FAILS / _failure_rate_elsewhere(window, failures))
    if sum(min(weight, count * surprise) for weight, count in weights) < _ODDS:
        return None
    return Suspect(node, failures, len(jobs), sum(bool(job.cause) for job in controls), len(controls))


def has_recovered(window: Window, node: str, last_failure: int) -> bool:
    """Jobs that began before the last failure prove nothing: a broken node often lets those finish."""
    later = (job for job in window.by_node.get(node, ()) if job.started >= last_failure and not job.cause)
    return sum(1 for _ in later) >= _RECOVERY


def like_jobs_elsewhere(window: Window, here: Sequence[Outcome], running: Iterable[Outcome] = ()) -> list[Outcome]:
    """For tasks of one array, or one user's single jobs."""
    first = here[0]
    begin, end = min(job.started for job in here) - _SAME_TIME, max(job.started for job in here) + _SAME_TIME
    return [
        job
        for job in (*window.by_array.get((first.owner, first.array), ()), *_survivors(here, running))
        if job.node not in (None, first.node) and begin <= job.started <= end and job.cause not in _OWN_DOING
    ]


def _survivors(here: Sequence[Outcome], running: Iterable[Outcome]) -> list[Outcome]:
    """Tasks of the same array that have far outlived these count as sound."""
    outlived = 20 + 1.5 * max((job.ended - job.started for job in here if job.cause), default=0)
    return [job for job in running if job.array == here[0].array and job.ended - job.started > outlived]


def grouped(jobs: Iterable[Outcome], field: str) -> list[list[Outcome]]:
    groups = defaultdict(list)
    for job in jobs:
        groups[getattr(job, field)].append(job)
    return list(groups.values())


def _weight(here: Sequence[Outcome], elsewhere: Sequence[Outcome]) -> tuple[float, int]:
    """The logarithm of the Bayes factor for a bad node, and how many failures it rests on."""
    failed, passed = _separate_failures(here, elsewhere), sum(not job.cause for job in here)
    failed_there = sum(bool(job.cause) for job in elsewhere)
    passed_there = len(elsewhere) - failed_there
    if_bad = failed * log(_BAD_NODE_FAILS) + passed * log(1 - _BAD_NODE_FAILS) + _chance(failed_there, passed_there)
    return if_bad - _chance(failed + failed_there, passed + passed_there), failed


def _separate_failures(here: Sequence[Outcome], elsewhere: Sequence[Outcome]) -> int:
    """Neighbouring tasks share their inputs, their moment and often their node, so a row of them counts as one.

    So do a user's single jobs: the script may have changed between any two.
    """
    failed = [job for job in here if job.cause]
    if not failed or failed[0].array is None:
        return min(len(failed), 1)
    in_order = sorted([*failed, *(job for job in elsewhere if not job.cause)], key=lambda j: (j.task or 0, j.started))
    rows = sum(failing for failing, _ in groupby(bool(job.cause) for job in in_order))
    return min(len(failed), max(rows, 3 * rows - 5))


def _chance(failed: int, passed: int) -> float:
    """The logarithm of the chance that one submission's jobs fare so, if nodes make no difference."""
    terms = [log(share) + _log_beta(a + failed, b + passed) - _log_beta(a, b) for share, a, b in _SUBMISSIONS]
    return max(terms) + log(sum(exp(term - max(terms)) for term in terms))


def _log_beta(a: float, b: float) -> float:
    return lgamma(a) + lgamma(b) - lgamma(a + b)


def _failure_rate_elsewhere(window: Window, failures: Sequence[Outcome]) -> float:
    """Among jobs that began or ended in the same minutes. Each user counts alike, however many jobs they ran."""
    node = failures[0].node
    starts, ends = ({getattr(job, edge) // 120 for job in failures} for edge in ("started", "ended"))
    then = [
        job
        for job in window.outcomes
        if job.node != node and (job.started // 120 in starts or job.ended // 120 in ends)
    ]
    rates = [fmean(bool(job.cause) for job in own) for own in grouped(then, "owner")]
    return max(sum(rates) / (len(rates) + 2), _BACKGROUND)
