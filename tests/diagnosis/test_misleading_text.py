"""Alarming words that are not the cause: warnings, earlier mails, scripts and guesses."""

import pytest

from tests.support import causes, commands, explain

FAILED = "Slurm Job_id=803 Name=a Failed, Run time 00:01:00, FAILED, ExitCode 2\n"
COMPLETED = "Slurm Job_id=803 Name=a Ended, Run time 00:01:00, COMPLETED, ExitCode 0\n"
CRASH = 'Traceback (most recent call last):\n  File "a.py", line 3, in <module>\n    main()\nKeyError: 1\n'
NO_SPACE = "OSError: [Errno 28] No space left on device\n"


def first(*inputs):
    finding = explain(*inputs)["findings"][0]
    return finding["cause"], finding["confidence"]


@pytest.fixture
def stderr(tmp_path):
    def write(text):
        (tmp_path / "job.err").write_text(text)
        return tmp_path / "job.err"

    return write


@pytest.mark.parametrize(
    "line",
    [
        "Warning: CUDA out of memory, using a smaller batch\n",
        "a.py:7: UserWarning: No module named 'apex'\n",
        "cannot write /opt/x: Permission denied, continuing\n",
    ],
)
def test_a_warning_is_not_the_cause_of_a_success_or_of_a_later_crash(line, stderr):
    assert first(COMPLETED, stderr(line))[0] == "ok.completed"
    assert first(FAILED, stderr(line + CRASH))[0] == "exit.program-error"


@pytest.mark.parametrize(
    ("output", "verdict"),
    [
        ("/etc/profile.d/x.sh: line 2: tput: command not found\n" + CRASH, ("exit.program-error", "likely")),
        ("job.sh: line 3: samtools: command not found\n" + CRASH, ("env.command-not-found", "likely")),
        (CRASH.replace("main()", "x['Disk quota exceeded']"), ("exit.program-error", "likely")),
        (
            NO_SPACE + "\nDuring handling of the above exception, another exception occurred:\n\n" + CRASH,
            ("disk.full", "certain"),
        ),
    ],
)
def test_what_follows_an_error_line_decides_its_weight(output, verdict, stderr):
    assert first(FAILED, stderr(output)) == verdict


@pytest.mark.parametrize(
    "history",
    [
        f"On Mon, 3 Mar 2025, support wrote:\n> Your log says:\n> {NO_SPACE}",
        f"Am 3.3.2025 schrieb user1:\n> {NO_SPACE}> Slurm Job_id=790 Name=a Failed, Run time 00:11:00, OUT_OF_MEMORY\n",
        f"{'_' * 32}\nFrom: Support\nSent: Monday\nTo: user1\nSubject: RE: my job\n\n{NO_SPACE}",
    ],
)
def test_a_reply_that_shows_a_new_job_is_not_answered_from_the_earlier_mails(history):
    answer = explain(f"{FAILED}\n{history}")
    assert (causes(answer), answer["query"]["job_ids"]) == (["exit.program-error"], ["803"])


def test_a_reply_about_the_quoted_job_is_read_together_with_it():
    answer = explain(f"{NO_SPACE}\nOn Mon, 3 Mar 2025, slurm wrote:\n> {FAILED}")
    assert (causes(answer)[0], answer["query"]["job_ids"]) == ("disk.full", ["803"])


def test_the_messages_and_comments_of_a_pasted_script_did_not_happen():
    script = '#!/bin/bash\n#SBATCH --mem=4G\n# avoid Disk quota exceeded\n./a || echo "CUDA out of memory"\n\n'
    assert causes(explain(script + COMPLETED)) == ["ok.completed"]


def test_an_error_named_in_a_sentence_proves_nothing():
    assert first(f"Last week it was Disk quota exceeded.\n\n{FAILED}")[1] != "certain"


@pytest.mark.parametrize(("refused", "lines"), [("7.5 Gb", ["#SBATCH --mem=16384M"]), ("74505.8 Gb", [])])
def test_the_new_request_covers_the_refused_allocation_unless_that_is_absurd(refused, lines, stderr):
    script = "#!/bin/bash\n#SBATCH --mem=1G\n"
    answer = explain(script, FAILED, stderr(f"Error: cannot allocate vector of size {refused}\n"))
    assert [command for command in commands(answer) if "--mem" in command and "<" not in command] == lines


def test_cpu_time_is_not_called_run_time():
    text = explain(
        "PBS Job Id: 5.head\nJob Name:   a\nExec host:  n/0\nAborted by PBS Server \nJob exceeded its cpu time limit\n"
        "Exit_status=-12\nresources_used.cput=04:00:00\nresources_used.walltime=01:00:00\n"
    )["text"]
    assert "CPU time: 4 h" in text
    assert "Run time: 4 h" not in text


def test_a_running_job_s_answer_passes_on_the_warning_of_its_time_limit():
    answer = explain("Slurm Job_id=9 Name=a Reached 90% of time limit, Run time 03:36:00")
    assert "90% of time limit" in " ".join(answer["findings"][0]["evidence"])


@pytest.mark.parametrize("use", ["RemoteUserCpu / RemoteWallClockTime < 0.01", "MemoryUsage < RequestMemory / 10"])
def test_a_policy_against_idle_jobs_is_no_time_limit(use):
    reason = f"The system macro SYSTEM_PERIODIC_HOLD expression 'RemoteWallClockTime > 3600 && {use}' evaluated to TRUE"
    assert first(f"Condor job 5.0\n\t/bin/a\nis being put on hold.\n\n{reason}\n")[0] == "wait.held-by-policy"


def test_a_site_s_own_words_for_too_much_memory_are_understood():
    log = "012 (005.000.000) 2026-01-05 11:10:39 Job was held.\n\t{}\n\tCode 26 Subcode 1\n...\n"
    assert first(log.format("Memory usage 5120 MB higher than requested 2048 MB"))[0] == "memory.limit-exceeded"
