import os
import subprocess
import sys

import pytest

from bot.settings.mail import MailSettings
from handlers.mail import sendmail
from handlers.mail.calls import posted
from handlers.mail.spool import SCHEDULER_ACCOUNTS, Call, Spool
from handlers.mail.subjects import notifier
from tests.mail.post import hold_mail
from tests.support import REPOSITORY

HOLD = hold_mail("70.0")
SLURM = ["-s", "Slurm Job_id=52010 Name=sim Failed, Run time 00:00:01, FAILED", "user1@example.org"]


class DropIn:
    def __init__(self, folder):
        self.folder, self.spool = folder, Spool(folder / "spool", ())
        self.spool.folder.mkdir()
        self.set_mailer('printf "%s\\n" "$@" >>"$0.log"; cat >>"$0.log"')
        (folder / "config.toml").write_text('[mail]\nspool = "spool"\nsendmail = "real"\nmailx = "real"\n')

    def set_mailer(self, script):
        (self.folder / "real").write_text(f"#!/bin/sh\n{script}\n")
        (self.folder / "real").chmod(0o755)

    def run(self, *arguments, stdin=b"", **environment):
        """With no site packages and a bare environment."""
        command = [sys.executable, "-S", "-m", "handlers.mail.sendmail", "--config", self.folder / "config.toml"]
        return subprocess.run([*command, *arguments], input=stdin, env=environment, cwd=REPOSITORY).returncode

    def age(self):
        for path in self.spool.waiting():
            os.utime(path, (0, 0))

    @property
    def passed(self):
        return (self.folder / "real.log").read_bytes() if (self.folder / "real.log").exists() else b""


@pytest.fixture
def drop_in(tmp_path):
    return DropIn(tmp_path)


def test_notifications_wait_in_the_spool_until_they_are_overdue(drop_in):
    assert drop_in.run("-t", "-i", stdin=HOLD) == drop_in.run(*SLURM) == drop_in.run("--flush") == 0
    assert len(drop_in.spool.waiting()) == 2 and not drop_in.passed
    drop_in.age()
    assert drop_in.run("--flush") == 0
    assert drop_in.passed == b"-t\n-i\n" + HOLD + "\n".join([*SLURM, ""]).encode()
    assert not drop_in.spool.waiting()


def test_other_mail_passes_unchanged_with_the_mailer_s_status(drop_in):
    mail = b"To: admin@example.org\nSubject: [Condor] Problem submit: schedd died\n\n\xff\r\n.\n"
    assert drop_in.run("-t", "-i", stdin=mail) == 0
    assert drop_in.passed == b"-t\n-i\n" + mail
    drop_in.set_mailer("exit 67")
    assert drop_in.run("-t", stdin=mail) == 67


def test_a_broken_spool_passes_the_notification_on(drop_in):
    drop_in.spool.folder.rmdir()
    assert drop_in.run("-t", stdin=HOLD) == 0
    assert drop_in.passed == b"-t\n" + HOLD


def test_without_mailx_the_mail_goes_through_sendmail(drop_in):
    assert drop_in.run("-s", "Disk full", "a@example.org", stdin=b"body\n", JOBDOCTOR_MAIL__MAILX="absent") == 0
    assert drop_in.passed == b"-t\n-i\nTo: a@example.org\nSubject: Disk full\n\nbody\n"


def test_flush_leaves_a_mail_that_the_bot_is_taking_or_the_mailer_refuses(drop_in):
    drop_in.spool.put(Call(["-t"], HOLD))
    drop_in.age()
    [path] = drop_in.spool.waiting()
    with pytest.raises(TimeoutError), drop_in.spool.taken(path) as call:
        assert call.stdin == HOLD and drop_in.run("--flush") == 0 and not drop_in.passed
        raise TimeoutError("Redis is away")
    drop_in.set_mailer("exit 1")
    assert drop_in.run("--flush") == os.EX_TEMPFAIL
    assert drop_in.spool.waiting() == [path]


def test_what_others_could_have_written_is_not_taken(drop_in):
    spool = drop_in.spool
    spool.put(Call(["-t"], HOLD))
    spool.waiting()[0].chmod(0o666)
    os.mkfifo(spool.folder / "pipe.mail")
    (spool.folder / "link.mail").symlink_to(drop_in.folder / "config.toml")
    (spool.folder / "junk.mail").write_bytes(b"\xff")
    for path in spool.waiting():
        with spool.taken(path) as call:
            assert call is None
    assert len(list(spool.folder.glob("*.rejected"))) == 3
    assert not spool.trusts(54321)


def test_its_defaults_are_the_service_s():
    usual, settings = sendmail.Setup(), MailSettings()
    assert (usual.sendmail, usual.mailx) == (str(settings.sendmail), str(settings.mailx))
    assert (usual.flush_after, SCHEDULER_ACCOUNTS) == (settings.flush_after, settings.spool_accounts)


def test_a_subject_cannot_add_headers():
    mail = posted(Call(["-s", "Job 1 (x\nBcc: thief@elsewhere.test) Complete", "-r", "sge@example.org", "a,b"], b""))
    assert mail.recipients == ["a", "b"] and b"\nBcc" not in mail.content


@pytest.mark.parametrize(
    ("subject", "expected"),
    [
        ("[HTCondor] Condor Job 11.0 put on hold", True),
        ("cluster Slurm Array Summary Job_id=5_* (5) Name=x Failed, Mixed", True),
        ("Job-array task 41022.2 (sim) Complete", True),
        ("PBS JOB 421004[17].head", True),
        ("Job 77: <sim> in cluster <c1> Exited", True),
        ("Re: [Condor] Condor Job 11.0", False),
        ("Fwd: Slurm Job_id=5 Name=x Failed", False),
        ("[Condor] condor_preen results", False),
    ],
)
def test_notifications_are_known_by_their_subject(subject, expected):
    assert bool(notifier(subject)) is expected
