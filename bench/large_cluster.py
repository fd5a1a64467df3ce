"""One cluster of 100,000 held jobs in a real pool, beside one of a tenth as many: `why CLUSTER`, and the service."""

import json
import statistics

from bench.running import MEMORY_TARGET, ask, running, watching_memory
from bench.timing import report_growth, seconds
from tests.live.labs.htcondor import running_pool
from tests.support import JOBDOCTOR

_HELD = "hold = true\noutput = /dev/null\nerror = /dev/null\nlog ="
_LIMITS = "MAX_JOBS_PER_SUBMISSION = 200000\nMAX_JOBS_PER_OWNER = 200000\nPERIODIC_EXPR_INTERVAL = 60"


def main(jobs=100_000):
    with running_pool() as pool, pool.configured(_LIMITS):
        # The smaller is timed before the larger exists, since a query costs the schedd more in a longer queue.
        small, large = _explained(pool, jobs // 10), _explained(pool, jobs)
    report_growth(f"`why` for a cluster of {jobs:,} jobs", large[0], small[0])
    report_growth("The same, asked of the service", large[1], small[1])
    print(f"Peak of the service with its children and Redis: {large[2]:.0f} MB (target: {MEMORY_TARGET})")


def _explained(pool, jobs):
    cluster = pool.submit("true", _HELD, count=jobs)[0].partition(".")[0]
    answers = []

    def median(answer):
        return statistics.median(seconds(lambda: answers.append(answer())) for _ in range(3))

    cold = median(lambda: json.loads(pool.run(JOBDOCTOR, "why", cluster, "--json")))
    tables = {"clusters": [{"scheduler": "htcondor"}], "fetch": {"cache": 0}}
    with running(pool.variables, **tables) as service, watching_memory(service.process.pid) as memory:
        warm = median(lambda: ask(service, f"job {cluster}"))
    counted = [answer for answer in answers if answer["findings"] and str(jobs) in answer["text"].replace(",", "")]
    lines = answers[0]["text"].splitlines()
    print(f"{len(counted)} of {len(answers)} answers give the true count of {jobs:,}: {lines[0]} ... {lines[-1]}")
    return cold, warm, max(memory)
