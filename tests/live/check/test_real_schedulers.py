"""What `check` assumes of a scheduler, put to the scheduler itself."""

import re

import pytest

from tests.check.cases import FINE, FRAMES, MISREAD, REFUSED, with_edits
from tests.support import captures, causes

# Captures whose fault the cluster's own figures show. What they name in the file system is not here.
SHOWN_BY_THE_CLUSTER = {
    "slurm": """reject-account reject-array-size reject-gpu reject-memory reject-partition reject-qos unmatchable-cpus
        unmatchable-nodes unmatchable-time""",
    "gridengine": """reject-array-size reject-pe reject-queue reject-resource reject-too-large unmatchable-memory
        unmatchable-slots unmatchable-time""",
    "htcondor": "submit-too-large submit-too-many unmatchable-gpus unmatchable-memory unmatchable-opsys",
}
ABOUT_THE_CLUSTER = ("submit.", "wait.")


def test_it_refuses_each_faulty_line_and_takes_its_correction(trial):
    frame, rows = FRAMES[trial.scheduler], REFUSED[trial.scheduler]
    assert [wrong for wrong, _ in rows if not trial.refusal(frame.format(wrong))] == []
    assert [(right, said) for _, right in rows if (said := trial.refusal(frame.format(right)))] == []


def test_it_says_nothing_about_the_lines_that_it_misreads(trial):
    frame = FRAMES[trial.scheduler]
    assert [
        (wrong, said) for wrong, _ in MISREAD[trial.scheduler] if (said := trial.refusal(frame.format(wrong)))
    ] == []


def test_what_is_fine_passes_both(trial):
    for text in map(FRAMES[trial.scheduler].format, FINE[trial.scheduler]):
        assert (trial.refusal(text), causes(trial.check(text))) == ("", []), text


def test_requests_that_the_cluster_cannot_meet_are_found_and_corrected(trial):
    def about_the_cluster(answer):
        return [cause for cause in causes(answer) if cause.startswith(ABOUT_THE_CLUSTER)]

    wanted = SHOWN_BY_THE_CLUSTER[trial.scheduler].split()
    for folder in captures(trial.scheduler):
        text = next(folder.glob("job.s[uh]*")).read_text()
        if folder.name in wanted:
            answer = trial.check(text)
            assert about_the_cluster(answer), folder.name
            assert "did not answer" not in answer["text"]
            if folder.name not in ("reject-gpu", "unmatchable-gpus", "reject-account", "reject-qos"):
                assert not about_the_cluster(trial.check(with_edits(text, answer))), folder.name
        elif "ok." in (folder / "cause").read_text():
            assert not about_the_cluster(trial.check(text)), folder.name


@pytest.mark.parametrize("started", ["htcondor"], indirect=True)
def test_the_correction_of_an_off_by_one_gives_each_job_its_file(trial):
    for number in (1, 2, 3):
        (trial.folder / f"in{number}.dat").touch()
    text = "executable = /bin/true\narguments = in$(Process).dat\ninput = in$(Process).dat\nqueue 3\n"
    assert not trial.refusal(with_edits(text, trial.check(text)))
    ads = (trial.folder / "ads").read_text()
    assert sorted(re.findall(r'^(?:In|Args)="in(\d)\.dat"', ads, re.MULTILINE)) == list("112233")
