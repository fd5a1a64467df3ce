"""Real output, whole and damaged, from file to answer."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model import Document
from bot.schedulers.reading import recognise
from bot.schedulers.slurm.reading import read
from tests.schedulers.passing_on import quoted, rewrapped
from tests.support import DATA, capture_files, captures, causes, explain

CAPTURES = DATA / "captures/slurm"
TEXTS = [path.read_text() for folder in captures("slurm") for path in capture_files(folder)]


def wrapped(text):
    return quoted(rewrapped(text, 70))


def squeezed(text):
    return re.sub(" +", " ", text)


@pytest.mark.parametrize("folder", captures("slurm"), ids=lambda folder: folder.name)
def test_capture(folder):
    answer = explain(*capture_files(folder))
    assert causes(answer)[0] in (folder / "cause").read_text().split()
    assert (answer["query"]["scheduler"], answer["query"]["lang"]) == ("slurm", "en")
    receipt = folder / "sbatch.txt"
    submitted = set(re.findall(r"\d+", receipt.read_text())) if receipt.exists() else set()
    assert {job.partition("_")[0] for job in answer["query"]["job_ids"]} == submitted


@pytest.mark.parametrize("damage", [str, wrapped, squeezed])
@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("mem-limit/sacct.txt", "memory.limit-exceeded"),
        ("mem-limit/job.err", "memory.limit-exceeded"),
        ("mem-limit/seff.txt", "memory.limit-exceeded"),
        ("time-limit-srun/job.err", "time.limit-exceeded"),
        ("time-limit/scontrol-show-job.txt", "time.limit-exceeded"),
        ("node-down/squeue-default.txt", "wait.nodes-unavailable"),
        ("maintenance/squeue.txt", "wait.nodes-unavailable"),
        ("reject-job-count/sbatch.stderr", "submit.too-many-jobs"),
        ("reject-account/sbatch.stderr", "submit.invalid-queue-or-account"),
        ("segfault-srun/sacct.txt", "exit.segfault"),
    ],
)
def test_one_file_as_mail_clients_leave_it(file, cause, damage):
    assert causes(explain(damage((CAPTURES / file).read_text())))[0] == cause


def test_a_mail_that_names_no_cause_gets_no_sure_answer():
    findings = explain(CAPTURES / "mem-limit/mail.eml")["findings"]
    assert {finding["confidence"] for finding in findings} == {"possible"}
    assert "memory.limit-exceeded" in [finding["cause"] for finding in findings]


def test_json_gives_the_failed_tasks():
    assert causes(explain(CAPTURES / "array-some-fail/sacct.json"))[0] == "exit.program-error"


@pytest.mark.parametrize(
    "text",
    ["Wie geht sbatch?", "задача в слёрме висит", "העבודה תקועה בסלורם", "why QOSMaxJobsPerUserLimit", "use --gres"],
)
def test_bare_questions_show_the_scheduler(text):
    assert recognise([Document(text)]) == "slurm"


@given(st.lists(st.sampled_from(TEXTS), min_size=1, max_size=4), st.randoms(use_true_random=False))
def test_mangled_input_never_crashes(texts, chance):
    parts = re.split(r"([\s|=:]+)", "\n".join(texts))
    junk = ["", "\n", "|", "(", "9" * 30, "²", "_[", "%", "+", "0", "-1"]
    for _ in range(chance.randrange(30)):
        parts[chance.randrange(len(parts))] = chance.choice([*junk, chance.choice(parts)])
    jobs = read([Document("".join(parts))]).jobs
    assert all(job.id is None or re.fullmatch(r"[0-9]+([_+][0-9]+)?", job.id) for job in jobs)
