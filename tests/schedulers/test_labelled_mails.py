import pytest

from tests.support import DATA, causes, explain, labelled

ROWS = {f"{folder}/{row['file']}": row for folder in ("mails", "founding") for row in labelled(folder)}


@pytest.mark.parametrize("name", ROWS)
def test_a_mail_gets_its_cause_scheduler_ids_and_language(name):
    row, answer = ROWS[name], explain(DATA / name)
    assert (causes(answer) or ["none"])[0] in row["causes"]
    labels = {key: row[key] for key in ("scheduler", "job_ids", "lang") if row.get(key) is not None}
    assert {key: answer["query"][key] for key in labels} == labels
    # Some of the founding questions are prose alone.
    if row["scheduler"] and name.startswith("mails/"):
        assert answer["findings"][0]["confidence"] != "possible"
