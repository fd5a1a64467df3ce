"""Jobs that are broken in different ways. Each ends with status 0 once its one fault is repaired."""

from dataclasses import dataclass

from tests.live.fixes.sites import needing


@dataclass(frozen=True)
class Breakage:
    scheduler: str
    name: str
    stuck: str
    """The state in which its owner asks."""
    options: str = ""
    script: str = "true"
    before: str = "true"
    """Run in the job's folder before it is submitted."""
    surroundings: str = "true"
    """Run in the shell that submits it, each time."""


# Slurm's shortest limit is a minute. So as not to sit through it twice, this ends at once if it has its 100 seconds.
_LONG = "left=$(squeue -h -j $SLURM_JOB_ID -o %L); (( ${left%:*} * 60 + 10#${left#*:} > 100 )) || sleep 300"
_TWO_WORKERS = f"{needing(130)} & first=$!\n{needing(130)} && wait $first"
_MANY_FILES = "/usr/bin/python3 -c \"files = [open('/dev/null') for _ in range(1500)]\""
_SPIN = '/usr/bin/python3 -c "import time\nwhile time.process_time() < 5: pass"'

BREAKAGES = (
    Breakage("slurm", "time limit", "failed", "--time=1", _LONG),
    Breakage("slurm", "memory", "failed", "--mem=256M", needing(700)),
    Breakage("slurm", "memory per core, in a step", "failed", "--mem-per-cpu=200M", f"srun {needing(350)}"),
    Breakage("slurm", "submitted on hold", "held", "--hold"),
    Breakage("slurm", "start time", "waiting", "--begin=now+1day"),
    Breakage("slurm", "longer than the partition allows", "waiting", "-t 9-0"),
    Breakage("slurm", "too many open files", "failed", "", _MANY_FILES, surroundings="ulimit -Sn 256"),
    Breakage("slurm", "no #! line", "rejected", before="sed -i 1d job.sh"),
    Breakage("htcondor", "memory", "held", "", needing(700, 20)),
    Breakage("htcondor", "disk", "held", "", "head -c 60M /dev/zero > scratch; sleep 25; rm scratch"),
    Breakage("htcondor", "run time", "held", "allowed_execute_duration = 5", "sleep 25"),
    Breakage("htcondor", "job duration", "held", "allowed_job_duration = 5", "sleep 25"),
    Breakage("htcondor", "submitted on hold", "held", "hold = true"),
    Breakage("htcondor", "start time", "waiting", "deferral_time = 2000000000"),
    Breakage("htcondor", "start time missed", "waiting", "deferral_time = 1700000000"),
    Breakage("htcondor", "more memory than any machine", "waiting", "request_memory = 64GB"),
    Breakage("htcondor", "more cores than any machine", "waiting", "request_cpus = 64"),
    Breakage("htcondor", "architecture", "waiting", 'requirements = (Arch == "INTEL")'),
    Breakage("htcondor", "CRLF", "held", "transfer_executable = false", before="sed -i 's/$/\\r/' run.sh; sed -i \"s|run.sh|$PWD/&|\" job.sub"),
    Breakage("htcondor", "not executable", "held", "transfer_executable = false", before="chmod -x run.sh; sed -i \"s|run.sh|$PWD/&|\" job.sub"),
    Breakage("htcondor", "more disk than any machine", "waiting", "request_disk = 900TB"),
    Breakage("htcondor", "retired universe", "rejected", "universe = standard"),
    Breakage("gridengine", "run time", "failed", "-l h_rt=5", "sleep 20"),
    Breakage("gridengine", "soft run time", "failed", "-l s_rt=5", "sleep 20"),
    Breakage("gridengine", "CPU time", "failed", "-l h_cpu=3", _SPIN),
    Breakage("gridengine", "memory of several processes", "failed", "-l h_vmem=200M", _TWO_WORKERS),
    Breakage("gridengine", "allocation fails", "failed", "-l h_vmem=256M", needing(700, 1)),
    Breakage("gridengine", "file size", "failed", "-l h_fsize=1M", "head -c 1500K /dev/zero > result"),
    Breakage("gridengine", "submitted on hold", "held", "-h"),
    Breakage("gridengine", "start time", "waiting", "-a 203501010000"),
    Breakage("gridengine", "output folder missing", "held", "-o FOLDER/logs/out.txt"),
    Breakage("gridengine", "longer than the queue allows", "waiting", "-l h_rt=100:00:00"),
    Breakage("gridengine", "more memory than any machine", "waiting", "-l mem_free=9000G"),
)  # fmt: skip
