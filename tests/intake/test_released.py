import pytest

from tests.support import LANGUAGES, causes, commands, explain

SUBJECT = "Subject: [Condor] Condor Job 11.0 released from hold\n\n"
BODY = "Condor job 11.0\n\t/home/user1/run.sh\nis being released from hold.\n\nvia condor_release (by user user1)\n"


@pytest.mark.parametrize("text", [SUBJECT + BODY, BODY, SUBJECT])
def test_a_release_mail_is_answered_with_the_release(text):
    answer = explain(text)
    assert answer["text"].startswith("Job 11.0 is waiting: it was released from hold")
    assert (causes(answer), answer["query"]["intent"]) == (["howto.status"], "diagnose")
    assert commands(answer)[0] == "condor_q -better-analyze 11.0"


@pytest.mark.parametrize("lang", LANGUAGES)
def test_each_language_says_it_in_the_headline(lang):
    assert "11.0" in explain(SUBJECT + BODY, lang=lang)["text"].split("\n")[0]


def test_a_later_hold_outranks_the_release():
    held = "Condor job 11.0\n\t/home/user1/run.sh\nis being put on hold.\n\nvia condor_hold (by user user1)\n"
    assert causes(explain(f"{BODY}\n{held}")) == ["wait.held-by-person"]
