import pytest

from bot import Assistant, Attachment, Message, Settings
from bot.reply.plain import as_json
from bot.settings import DiagnosisSettings
from tests.support import DATA, capture_files, causes, explain

GPU_JOB = "ClusterId = 7\nProcId = 0\nJobStatus = 4\nExitCode = 0\nRequestGPUs = {}\nGPUsAverageUsage = {}\nRemoteWallClockTime = {}"
TIMED_JOB = "JobID|State|ExitCode|Timelimit|Elapsed\n7|COMPLETED|0:0|{}|{}"


@pytest.mark.parametrize("case", ["gridengine/cpu-idle", "htcondor/memory-idle", "slurm/cpu-idle", "slurm/memory-idle"])
def test_real_idle_jobs_are_flagged_only_if_their_few_seconds_count_as_long_enough(case):
    folder = DATA / "captures" / case
    files = capture_files(folder)
    assistant = Assistant(Settings(clusters=(), diagnosis=DiagnosisSettings(min_runtime=1)))
    answer = assistant.answer(Message(files=tuple(Attachment(path.name, path.read_bytes()) for path in files)))
    assert causes(as_json(answer))[:2] == ["ok.completed", f"efficiency.{folder.name}"]
    assert causes(explain(*files)) == ["ok.completed"]


@pytest.mark.parametrize(
    ("gpus", "load", "seconds", "idle"),
    [
        (1, 0.0, 7200, True),
        (4, 0.95, 7200, True),
        (1, 0.6, 7200, False),
        (1, 0.0, 60, False),
        (1, "undefined", 7200, False),
    ],
)
def test_idle_gpus(gpus, load, seconds, idle):
    assert causes(explain(GPU_JOB.format(gpus, load, seconds))) == ["ok.completed"] + ["efficiency.gpu-idle"] * idle


def test_spare_gpus_get_a_smaller_request():
    assert explain(GPU_JOB.format(4, 0.95, 7200))["findings"][1]["steps"][0]["command"] == "request_gpus = 1"


@pytest.mark.parametrize(
    ("limit", "elapsed", "idle"),
    [("2-00:00:00", "01:00:00", True), ("2-00:00:00", "00:01:00", False), ("01:00:00", "00:11:00", False)],
)
def test_idle_time(limit, elapsed, idle):
    assert causes(explain(TIMED_JOB.format(limit, elapsed))) == ["ok.completed"] + ["efficiency.time-idle"] * idle


def test_a_question_about_efficiency_puts_it_first():
    answer = explain("Did I request far too much walltime?", TIMED_JOB.format("2-00:00:00", "01:00:00"))
    assert causes(answer)[0] == "efficiency.time-idle"
    assert answer["findings"][0]["steps"][0]["command"] == "#SBATCH --time=01:30:00"
