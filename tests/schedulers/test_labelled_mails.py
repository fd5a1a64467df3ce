import pytest

from tests.support import DATA, causes, explain, labelled


@pytest.mark.parametrize("row", labelled("mails"), ids=lambda row: row["file"])
def test_a_mail_gets_its_cause_scheduler_ids_and_language(row):
    answer = explain(DATA / "mails" / row["file"])
    assert (causes(answer) or ["none"])[0] in row["causes"]
    assert (answer["query"]["job_ids"], answer["query"]["lang"]) == (row["job_ids"], row["lang"])
    if row["scheduler"]:
        assert answer["query"]["scheduler"] == row["scheduler"]
        assert answer["findings"][0]["confidence"] != "possible"
