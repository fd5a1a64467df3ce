from functools import partial

import pytest

from bot.model import Document
from bot.schedulers.reading import read
from tests.sizing import histories
from tests.sizing.histories import ask, condor_af, condor_long, edits, megabytes, sacct
from tests.support import causes

RUNS = [("align", peak, 3000) for peak in (900, 1000, 800)]


def headless_sacct(runs):
    header, _, rows = sacct(runs).partition("\n")
    return f"$ sacct -nP -o {header.replace('|', ',')}\n{rows}"


LISTINGS = [
    (sacct, "#SBATCH --mem=1216M"),
    (headless_sacct, "#SBATCH --mem=1216M"),
    (condor_long, "request_memory = 1216M"),
    (histories.condor_log, "request_memory = 1216M"),
    (partial(condor_af, above=" ID  MemoryUsage RemoteWallClockTime"), "request_memory = 1216M"),
    (partial(condor_af, above="$ condor_history -af:j MemoryUsage RemoteWallClockTime"), "request_memory = 1216M"),
    (partial(condor_af, above="condor_history -af:j MemoryUsage RemoteWallClockTime says"), "request_memory = 1216M"),
    (partial(histories.qacct, slots=4), "#$ -l h_vmem=304M"),
    (histories.pbs_mails, "#PBS -l mem=1216mb"),
    (histories.bacct, '#BSUB -M 1216MB -R "rusage[mem=1216MB]"'),
]


@pytest.mark.parametrize(("listing", "line"), LISTINGS)
def test_each_kind_of_listing_gives_the_request_its_cover_and_a_chart(listing, line):
    answer = ask(listing(RUNS))
    assert causes(answer) == ["howto.estimate-memory"]
    assert edits(answer)[0] == line
    assert "covered 3 of 3" in answer["text"]
    assert "== 1216 MB ==" in answer["text"]


@pytest.mark.parametrize(
    ("question", "lang"),
    [
        ("What --mem should I use next time?", "en"),
        ("Please recommend a memory request.", "en"),
        ("Wie viel Speicher und Zeit soll ich anfordern?", "de"),
        ("Сколько памяти и времени мне запрашивать?", "ru"),
        ("כמה זיכרון וזמן כדאי לבקש?", "he"),
    ],
)
def test_the_question_is_heard_beside_a_killed_run(question, lang):
    answer = ask(sacct([*RUNS, ("align", 700, 20, "OUT_OF_MEMORY")], requested=1024), question)
    assert answer["query"]["lang"] == lang
    assert edits(answer) == ["#SBATCH --mem=2048M", "#SBATCH --time=01:20:00"]


@pytest.mark.parametrize("question", ["Why did the last one die?", "It ran out of memory, what should I do?"])
def test_other_questions_get_their_diagnosis(question):
    assert causes(ask(sacct([*RUNS, ("align", 700, 20, "OUT_OF_MEMORY")]), question))[0] == "memory.limit-exceeded"


def test_with_no_runs_the_question_gets_the_way_to_measure():
    first = ask("")["findings"][0]
    assert (first["cause"], first["confidence"]) == ("howto.estimate-memory", "likely")


def test_one_killed_job_keeps_its_diagnosis():
    assert causes(ask(sacct([("align", 700, 20, "OUT_OF_MEMORY")])))[0] == "memory.limit-exceeded"


@pytest.mark.parametrize(
    ("question", "size"),
    [
        ("How much memory should I ask for?", 1216),
        ("How much memory should I ask for assemble?", 9728),
        ("How much memory should I ask for jobs like job 5000?", 9728),
    ],
)
def test_the_program_is_the_one_named_or_else_the_latest(question, size):
    assert megabytes(ask(sacct([("assemble", 7000, 60), ("assemble", 8000, 60), *RUNS]), question)) == size


def test_programs_left_out_are_named():
    assert "other programs: assemble." in ask(condor_long([("assemble", 7000, 60), *RUNS]))["text"]


def test_serial_numbers_do_not_make_another_program():
    assert "3 of 3" in ask(sacct([(f"align_{peak}", peak, seconds) for _, peak, seconds in RUNS]))["text"]


def test_the_ladder_needs_a_version_that_has_it():
    assert edits(ask(condor_long(RUNS)))[1] == "retry_request_memory = 2432M"
    assert "retry_request_memory" not in ask(condor_long(RUNS, version="23.0.4"))["text"]


def test_columns_without_names_are_not_guessed():
    answer = ask(condor_af(RUNS, "This is from condor_history:"))
    assert causes(answer) == ["howto.estimate-memory"]
    assert "header line" in answer["text"]
    assert "Ask for 1" not in answer["text"]


def test_rows_without_ids_are_read_oldest_first():
    text = "$ condor_history -af MemoryUsage Cmd\n300 /home/ada/b\n200 /home/ada/a\nundefined /home/ada/a\n"
    assert [job.used.memory for job in read([Document(text)], "htcondor").jobs] == [None, 200 * 2**20, 300 * 2**20]


def test_a_listing_without_memory_sizes_only_the_time():
    answer = ask("JobID|JobName|State|Elapsed\n11|sim|COMPLETED|01:00:00\n12|sim|COMPLETED|02:00:00")
    assert edits(answer) == ["#SBATCH --time=03:00:00"]


def test_a_step_with_an_unknown_number_of_tasks_is_sized_with_a_warning():
    rows = (f"{n}|COMPLETED|\n{n}.batch|COMPLETED|4M\n{n}.0|COMPLETED|1000M" for n in (11, 12))
    answer = ask("\n".join(["JobID|State|MaxRSS", *rows]))
    assert megabytes(answer) == 1216
    assert "NTasks" in answer["text"]


def test_slurm_s_request_is_for_each_node():
    rows = (f"{n}|COMPLETED|2||\n{n}.0|COMPLETED|2|8|250M" for n in (11, 12))
    assert megabytes(ask("\n".join(["JobID|State|NNodes|NTasks|MaxRSS", *rows]))) == 1216


def test_a_listing_without_ids_asks_for_them():
    assert (
        "no JobID column" in ask("sacct\nJobName|State|MaxRSS\n" + "sim|COMPLETED|\nbatch|COMPLETED|9M\n" * 3)["text"]
    )


def test_a_listing_without_ids_still_counts_every_run():
    answer = ask("$ condor_history -af MemoryUsage RemoteWallClockTime\n900 3000\n1000 3000\n800 3000")
    assert "covered 3 of 3" in answer["text"]
