"""Versions and situations that the captures lack. The texts are composed, with invented values."""

from datetime import UTC

import pytest

from bot.model import Document
from bot.schedulers.gridengine import notation
from bot.schedulers.gridengine.reading import read
from bot.schedulers.reading import recognise
from tests.support import causes, commands, explain

GB = 2**30
ENFORCED = "qmaster enforced h_rt, h_cpu, or h_vmem limit"


def jobs(text):
    return read([Document(text)]).jobs


def verdict(text):
    first = explain(text)["findings"][0]
    return first["cause"], first["confidence"]


def aborted(stage=ENFORCED, end="10:17:31", vmem="3.100G", signal="KILL (9)"):
    return (
        f"Job 7001 (fit) Aborted\n Signal = {signal.split()[0]}\n Start Time = 03/11/2026 09:00:00\n"
        f" End Time = 03/11/2026 {end}\n CPU = 00:50:00\n Max vmem = {vmem}\n"
        f"failed {stage} because:\njob 7001.1 died through signal {signal}\n"
    )


@pytest.mark.parametrize(
    ("text", "size"),
    [("4G", 4 * GB), ("4g", 4 * 10**9), ("2k", 2000), ("2K", 2048), ("1.5MB", 3 * 2**19), ("512", 512), ("NA", None)],
)
def test_sizes(text, size):
    assert notation.size(text) == size


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("7200", 7200), ("2:00:00", 7200), ("1::1", 3601), ("1:02:00:00", 93600), ("10.6s", 10), ("2:30", None)],
)
def test_durations(text, seconds):
    assert notation.seconds(text) == seconds


@pytest.mark.parametrize(
    "text",
    [
        "12/25/2026 10:58:33",
        "12/25/2026 10:58:33.117",
        "Fri Dec 25 10:58:33 2026",
        "2026-12-25 10:58:33.123456",
        "1798196313123",
    ],
)
def test_dates(text):
    assert notation.moment(text, UTC) == 1798196313


def test_ids():
    assert [notation.split_id(text) for text in ("518", "518.2")] == [("518", None), ("518", "2")]
    assert not any(map(notation.split_id, ("11.0", "518_2", "-j", "5,6", "*", "5\n", "٥")))


def test_memory_and_cpu_time_are_per_slot_but_run_time_is_not():
    [job] = jobs("#$ -pe smp 4\necho\n#$ -l h_vmem=2g,h_rt=60 -l h_cpu=60,mem_free=9G\n#$ -soft -l h_rt=5")
    asked = job.requested
    assert (asked.virtual_memory, asked.memory, asked.time, asked.cpu_time) == (8 * 10**9, None, 60, 240)


def test_the_new_request_is_per_slot():
    answer = explain(aborted(vmem="8.02G") + "\n#$ -pe smp 4\n#$ -l h_vmem=2G")
    assert commands(answer, "edit") == ["#$ -l h_vmem=6144M"]


@pytest.mark.parametrize(
    ("text", "cause", "confidence"),
    [
        (aborted(), "memory.limit-exceeded", "possible"),
        (aborted(end="11:00:01"), "time.limit-exceeded", "likely"),
        (aborted() + "#$ -l h_rt=1:17:30,h_vmem=8G", "time.limit-exceeded", "likely"),
        (aborted() + "#$ -l h_rt=9:00:00,h_vmem=3G", "memory.limit-exceeded", "likely"),
        (aborted() + "#$ -l h_rt=9:00:00", "memory.limit-exceeded", "likely"),
        (aborted() + "#$ -l h_vmem=30G", "time.limit-exceeded", "likely"),
        (aborted("assumedly after job") + "I asked for h_vmem=3G.", "memory.limit-exceeded", "likely"),
        (aborted("assumedly after job") + "#$ -l h_vmem=30G", "exit.killed", "likely"),
        (aborted("assumedly after job", signal="XCPU (24)"), "memory.limit-exceeded", "possible"),
        (aborted("execd enforced h_rss limit"), "memory.limit-exceeded", "certain"),
        ("failed 37 : " + ENFORCED + "\nmaxvmem 4.1G\ncategory -l h_vmem=4G", "memory.limit-exceeded", "certain"),
        ("Job 7001 (fit) Complete\n Max rss = 1G\n Job Class = NONE\n Exit Status = 2", "exit.program-error", "likely"),
        ("jobnumber 7001\nfailed 19 : before writing exit_status\nexit_status 0", "node.failure", "likely"),
        (
            "jobnumber 7001\nfailed 100 : assumedly after job\ndeleted_by ann@login1\nexit_status 137",
            "exit.cancelled",
            "certain",
        ),
        ("Job 7001 (fit) Rescheduled", "node.preempted", "likely"),
        ("ann has deleted job 7001", "exit.cancelled", "certain"),
        ("Job 7001 (fit) Suspended", "job.suspended", "certain"),
    ],
)
def test_endings(text, cause, confidence):
    assert verdict(text) == (cause, confidence)


def test_a_subject_alone_does_not_mean_success():
    assert "ok.completed" not in causes(explain("Subject: Job 7001 (fit) Complete"))


def test_the_last_attempt_and_the_latest_use_of_an_id_count():
    def record(year, task, failed, status):
        return f"{'=' * 62}\njobnumber 7\ntaskid {task}\nqsub_time {year}-03-01 10:00:00.000001\nfailed {failed}\nexit_status {status}\n"

    [job] = jobs(record(2020, 9, 0, 1) + record(2026, 2, "25 : rescheduling", 99) + record(2026, 2, 0, 0))
    assert (job.id, job.array, job.task, job.succeeded, len(job.runs)) == ("7.2", "7", "2", True, 1)


def test_univa_details_and_the_error_output_below_them():
    reading = read([Document(
        "job_number:  7001\njclass:  NONE\nowner:  ann\nhard resource_list:  m_mem_free=2G\n"
        "env_list:  A=1,F=() { echo Segmentation fault\n}\nscript_file:  run.sh\nparallel environment:  smp range: 4\n"
        "start_time   1:  03/01/2022 17:32:33.193\njob_state   1:  r\nexec_host_list   1:  n7:4\ngranted_req.   1:  a=1\n"
        "usage   1:  wallclock=01:00:01, cpu=00:00:09, vmem=N/A, maxvmem=3.0G, maxrss=1.0G\nscheduling info:  -\n"
        "my_tool: error while loading shared libraries"
    )])  # fmt: skip
    [job] = reading.jobs
    assert (job.state, job.host, job.requested.memory, job.used.memory, job.used.time) == (
        "running",
        "n7",
        8 * GB,
        GB,
        3601,
    )
    assert reading.rest[0].text.strip() == "my_tool: error while loading shared libraries"


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("7 0.5%s fit ann r 09/25/2021 23:34:49.120 a.q@n1  gpu.default  4 3", [("7.3", "running")]),
        ("7 0.5%s fit ann qw 2026-09-25 23:34:49      1 5-9:1", [("7", "waiting")]),
        ("7 0.5%s fit ann Eqw 09/25/2021 23:34:49      1 2,4", [("7.2", "held"), ("7.4", "held")]),
        ("7 0.5%s 0.00000 0.50000 0.50000 0 fit ann S 09/25/2021 23:34:49 a.q@n1 1", [("7", "suspended")]),
        ("7 0.5%s 0.50000 fit ann NA defaultdep r 0:00:00:02 0.2 0.0 0 0 0 0 0 0.00 a.q@n1 1", [("7", "running")]),
        ("7 0.5%s fit ann dr 09/25/2021 23:34:49 a.q@n1 1", [("7", "removed")]),
    ],
)
def test_rows(row, expected):
    assert [(job.id, job.state) for job in jobs(row % "0000")] == expected


FULL = 'queue instance "a.q@n1" dropped because it is full\n'
DISABLED = 'queue instance "a.q@n2" dropped because it is disabled\n'


@pytest.mark.parametrize(
    ("messages", "cause", "confidence"),
    [
        (DISABLED + FULL, "wait.resources-busy", "likely"),
        (FULL + "job dropped because of user limitations", "wait.limit-reached", "certain"),
        (
            '(-l h_vmem=8G) cannot run at host "n1" because it offers only hc:h_vmem=2.0G',
            "wait.resources-busy",
            "likely",
        ),
        ("(-l matlab=1) cannot run globally because it offers only gc:matlab=0.000000", "wait.limit-reached", "likely"),
        ('(-l arch=sol) cannot run at host "n1" because it offers only hl:arch=lx-amd64', "wait.unmatchable", "likely"),
        (DISABLED + 'has no permission for cluster queue "b.q"', "wait.unmatchable", "possible"),
        ("(Collecting of scheduler job information is turned off)", "wait.resources-busy", "possible"),
    ],
)
def test_waits(messages, cause, confidence):
    assert verdict(f"job_number: 7001\nscheduling info: {messages}") == (cause, confidence)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('Unable to run job: denied: host "pc1" is no submit host.\nExiting.', "submit.not-permitted"),
        (
            "Unable to run job: job rejected: only 500 jobs are allowed per user (current job count: 500)",
            "submit.too-many-jobs",
        ),
        (
            'Unable to run job: job rejected: the requested project "p" does not exist',
            "submit.invalid-queue-or-account",
        ),
        (
            'Unable to run job: warning: ann\'s job is not allowed to run in any queue\nYour job 7 ("a") has been submitted',
            "wait.unmatchable",
        ),
    ],
)
def test_replies_of_qsub(text, cause):
    assert causes(explain(text))[0] == cause


@pytest.mark.parametrize(
    "text",
    [
        "my job is in Eqw",
        "Wie setze ich h_vmem?",
        "задание в грид энджин не стартует",
        "איך מריצים ב-SGE?",
        "qsub -pe smp 4",
    ],
)
def test_questions_betray_the_scheduler(text):
    assert recognise([Document(text)]) == "gridengine"
