"""The captured jobs, whole and file by file."""

import pytest

from tests.support import DATA, capture_files, captures, causes, commands, explain

CAPTURES = captures("htcondor")
# What one file alone rightly shows, although the whole capture shows more.
PARTIAL_TRUTHS = {"exit.segfault", "ok.completed"}


def wanted(capture):
    return (capture / "cause").read_text().split()


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.name)
def test_capture_gets_its_cause(capture):
    answer = explain(*capture_files(capture))
    assert causes(answer)[0] in wanted(capture)
    assert answer["findings"][0]["confidence"] in ("certain", "likely")
    assert answer["query"]["scheduler"] == "htcondor"


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.name)
def test_no_single_file_gives_a_wrong_certainty(capture):
    for path in [*capture_files(capture), *capture.glob("analyze.txt")]:
        certain = {f["cause"] for f in explain(path)["findings"][:1] if f["confidence"] == "certain"}
        assert certain <= {*wanted(capture), *PARTIAL_TRUTHS}, path.name


def test_signal_9_is_answered_without_claiming_to_know_the_sender():
    answer = explain(DATA / "founding/condor-signal-9.txt")
    assert causes(answer)[:2] == ["exit.killed", "efficiency.cpu-oversubscribed"]
    assert answer["findings"][0]["confidence"] == "likely"
    assert answer["query"] == {"intent": "diagnose", "lang": "ru", "scheduler": "htcondor", "job_ids": ["8841.312"]}
    steps = "\n".join(commands(answer))
    assert "condor_history 8841.312 -limit 1 -af:h MemoryUsage RequestMemory" in steps
    assert "ClusterId == 8841" in steps and "LastRemoteHost" in steps
    assert "tail -n 50 logs/312.err" in steps
    assert all(word in answer["text"] for word in ("ldd", "127", "12 потоков", "4 ядра"))


def test_an_added_architecture_condition_is_named_with_the_line_that_replaces_it():
    answer = explain(DATA / "founding/condor-arch.txt")
    assert causes(answer)[0] == "wait.unmatchable"
    assert 'TARGET.Arch == "INTEL"' in answer["findings"][0]["evidence"][0]
    assert 'requirements = TARGET.Arch == "X86_64"' in commands(answer, "edit")
    assert (answer["query"]["lang"], answer["query"]["job_ids"]) == ("he", ["5120.0"])


def test_a_memory_hold_gets_the_measured_figure_and_a_complete_fix():
    answer = explain(*capture_files(DATA / "captures/htcondor/memory-over-request"))
    assert "605 MB" in answer["findings"][0]["evidence"][0]
    assert commands(answer, "fix") == ["condor_qedit 11.0 RequestMemory 1536 && condor_release 11.0"]
    assert "request_memory = 1536M" in commands(answer, "edit")


@pytest.mark.parametrize(("version", "offered"), [("25.2.0", False), ("25.2.1", True), ("9.0.17", False)])
def test_retry_request_memory_is_offered_only_where_it_exists(version, offered):
    ad = (DATA / "captures/htcondor/memory-over-request/ad.json").read_text().replace("25.14.1", version)
    assert ("retry_request_memory" in explain(ad)["text"]) is offered


@pytest.mark.parametrize(
    ("capture", "fix", "evidence"),
    [
        ("unmatchable-memory", "condor_qedit 38.0 RequestMemory 4096", "the most that would match is 4 GB"),
        ("unmatchable-opsys", 'TARGET.OpSysAndVer == "Debian12"', 'OpSysAndVer == "CentOS7"'),
    ],
)
def test_an_impossible_wait_names_the_clause_and_what_would_match(capture, fix, evidence):
    answer = explain(*capture_files(DATA / "captures/htcondor" / capture))
    assert fix in commands(answer, "fix")[0]
    assert evidence in " ".join(answer["findings"][0]["evidence"])
