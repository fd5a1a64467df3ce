import pytest
from hypothesis import given

from bot.model import Resources
from tests.schedulers.passing_on import (
    FORMS,
    assert_survives,
    facts_in,
    ids_in,
    job_in,
    mangled,
    sample,
    verdict,
)
from tests.support import DATA, causes, explain

HEADING = "Id                       Owner      Submitted   ST PRI Class        Running on\n------------------------ ---------- ----------- -- --- ------------ -----------\n"
TOTALS = "\n1 job step(s) in queue, 0 waiting, 0 pending, 0 running, 1 held, 0 preempted\n"


def table(state, place=""):
    return f"{HEADING}ll01.20533.0             user2       2/18 14:34 {state:2} 50  serial       {place}\n{TOTALS}"


def record(status, **fields):
    text = sample("m022.txt").replace("User Hold", status)
    for label, value in fields.items():
        text = text.replace(f" {label.replace('_', ' ')}:", f" {label.replace('_', ' ')}: {value}")
    return text


FITTING = sample("m029.txt").replace("R6000", "AMD64").replace("AIX53", "Linux2")
BACKFILL = sample("m024.txt").partition("This step is top-dog")[0] + "Not enough resources for this step as backfill."
CASES = [
    *[(table(state), "ok.running", "likely") for state in ("R", "ST", "P")],
    *[(table(state), "wait.held-by-person", "likely") for state in ("H", "S", "HS")],
    (table("I"), "wait.resources-busy", "possible"),
    (table("D"), "wait.start-time", "certain"),
    (table("NQ"), "wait.limit-reached", "possible"),
    (table("NR"), "wait.dependency", "certain"),
    (table("CA"), "exit.cancelled", "certain"),
    (table("RM"), "exit.cancelled", "likely"),
    (table("V"), "node.preempted", "likely"),
    (table("X"), "node.failure", "likely"),
    (table("TX"), "exit.cancelled", "possible"),
    (table("SX"), "submit.syntax", "possible"),
    (table("I", "(alloc)") + table("H"), "disk.unavailable", "likely"),
    (record("Deferred", Hold_Job_Until="Sat Feb 19 22:00:00 CET 2011"), "wait.start-time", "certain"),
    (record("Not Queued", Dependency="(prepare == 0)"), "wait.dependency", "likely"),
    (record("Not Run", Dependency="(prepare == 0)"), "wait.dependency", "certain"),
    (record("Completed", Completion_Code="0"), "ok.completed", "likely"),
    (record("Completed", Completion_Code="32512"), "env.command-not-found", "likely"),
    (sample("m024.txt"), "wait.resources-busy", "certain"),
    (BACKFILL, "wait.resources-busy", "likely"),
    (sample("m029.txt"), "wait.unmatchable", "certain"),
    (FITTING, "wait.resources-busy", "possible"),
    (FITTING.replace("0 Idle  ", "0 Drain "), "wait.nodes-unavailable", "certain"),
    (sample("m001.eml").partition("\n\n")[2], "exit.program-error", "likely"),
    ("Your LoadLeveler job\n\tmyjob1\nexited with status 4.", "exit.program-error", "likely"),
    ("Your LoadLeveler job ll01.17.0 exited with status 0.", "ok.completed", "likely"),
    (sample("m007.txt"), "disk.spool-full", "likely"),
    (sample("m007.txt").replace("100%", "40%"), "submit.syntax", "possible"),
    (sample("m008.txt"), "memory.address-space", "likely"),
    (
        "exec(): 0509-036 Cannot load program ./a because of the following errors:\n\t0509-150   Dependent module libx.a(shr.o) could not be loaded.",
        "env.missing-library",
        "likely",
    ),
]


@pytest.mark.parametrize("form", FORMS)
def test_every_statement_however_it_is_passed_on(form):
    assert [verdict(FORMS[form](text)) for text, _, _ in CASES] == [("loadleveler", *case[1:]) for case in CASES]


def test_short_and_full_ids_are_one_step():
    job = job_in('llsubmit: The job "ll01.example.org.20533" has been submitted.\n' + table("H") + record("User Hold"))
    assert (job.id, job.array) == ("ll01.example.org.20533.0", "ll01.example.org.20533")
    assert (job.requested.time, job.requested.cpu_time, job.stderr_path) == (14400, None, "/home/user2/calc/run.err")


@pytest.mark.parametrize("mention", ["ll01.20533.0", "20533", "ll01.20533"])
def test_a_short_mention_picks_the_listed_step(mention):
    listings = record("User Hold") + table("R").replace("20533", "20534")
    assert ids_in(f"What about job {mention}?\n\n{listings}") == ("ll01.example.org.20533.0",)


def test_totals_and_empty_lists_say_nothing():
    summary = "       Name   Jobs   Steps        Job Cpu    Starter Cpu     Leverage\n      user1      2       3     0+01:00:00     0+00:00:02       1800.0\n      TOTAL      2       3     0+01:00:00     0+00:00:02       1800.0\n"
    facts = facts_in(f"{TOTALS}llq: There is currently no job status to report.\n{summary}")
    assert (facts.scheduler, facts.jobs, facts.loose_text.strip()) == ("loadleveler", (), "")


def test_the_unmet_requirement_is_named():
    text = explain(sample("m029.txt"))["text"]
    assert 'Arch == "R6000"' in text
    assert "AMD64" in text


def test_part_of_llstatus_proves_nothing():
    assert verdict(sample("m029.txt").partition("node02")[0])[2] != "certain"


def test_expected_start():
    job = job_in(sample("m024.txt"))
    assert job.placement.expected_start - job.submitted_at == 9 * 3600 + 15 * 60 + 11


def test_run_time_leaves_out_the_wait():
    job = job_in(sample("m001.eml"))
    assert (job.used.time, job.used.cpu_time, job.host) == (184, 156, "node07.example.org")


def test_middle_lines():
    assert causes(explain("\n".join(sample("m022.txt").split("\n")[5:32])))[0] == "wait.held-by-person"
    assert causes(explain("\n".join(sample("m024.txt").split("\n")[-9:])))[0] == "wait.resources-busy"


def test_command_file():
    script = (
        "#!/bin/ksh\n# @ node = 2\n#@ tasks_per_node = 4\n# @ resources = ConsumableCpus(2) ConsumableMemory(1 gb)\n"
        "# @ wall_clock_limit = 2:00:00,1:55:00\n# @ class = short\n# @ queue\n# @ class = long\n# @ queue\n"
    )
    job = job_in(script)
    assert (job.requested, job.queue) == (Resources(8 * 2**30, cpus=16, nodes=2, time=7200), None)


@pytest.mark.parametrize("name", ["loadleveler-maxdata.txt", "loadleveler-alloc-hold.txt"])
def test_founding_prose_names_the_scheduler(name):
    assert facts_in((DATA / "founding" / name).read_text("utf-8")).scheduler == "loadleveler"


@pytest.mark.parametrize("question", ["Как работает ЛоадЛевелер?", "מה עושה llcancel?", "What is wall_clock_limit?"])
def test_named_in_a_question(question):
    assert facts_in(question).scheduler == "loadleveler"


@given(mangled([text for text, _, _ in CASES[15:]]))
def test_mangled_text_gets_an_answer(text):
    assert_survives(text, "loadleveler")
