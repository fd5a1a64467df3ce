import html
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.model import Document
from bot.schedulers.gridengine.reading import read
from tests.support import DATA, capture_files, captures, causes, commands, explain

CAPTURES = DATA / "captures/gridengine"
FORMATS = [
    "h-vmem-killed/qacct-j.txt",
    "segfault-exec/mail.eml",
    "workdir-missing/mail.eml",
    "output-dir-missing/qstat-j.txt",
    "limit-quota/qstat-j.txt",
    "unmatchable-time/qalter-w-p.txt",
    "node-down/qstat-f.txt",
    "crlf/qstat.txt",
    "reject-pe/qsub.stderr",
    "reject-array-size/qsub.stderr",
]
PASSED_ON = {
    "quoted": lambda text: textwrap.indent(text, "> "),
    "indented": lambda text: textwrap.indent(text, "    "),
    "wrapped": lambda text: "\n".join(
        textwrap.fill(line, 60, break_long_words=False, break_on_hyphens=False) for line in text.split("\n")
    ),
    "squeezed": lambda text: "\n".join(" ".join(line.split()) for line in text.split("\n")),
    "double-spaced": lambda text: text.replace("\n", "\n\n"),
    "html": lambda text: "<html><body><div>" + html.escape(text).replace("\n", "<br>") + "</div></body></html>",
}


def summary(answer):
    first = answer["findings"][0]
    return first["cause"], first["confidence"], answer["query"]["scheduler"], answer["query"]["job_ids"]


@pytest.mark.parametrize("folder", captures("gridengine"), ids=lambda folder: folder.name)
def test_capture(folder):
    answer = explain(*capture_files(folder))
    assert causes(answer)[0] in (folder / "cause").read_text().split()
    assert answer["query"]["scheduler"] == "gridengine"
    if (folder / "qsub.txt").exists():
        submitted = (folder / "qsub.txt").read_text().split()[2].partition(".")[0]
        assert {job.partition(".")[0] for job in answer["query"]["job_ids"]} == {submitted}


@pytest.mark.parametrize("folder", captures("gridengine"), ids=lambda folder: folder.name)
def test_no_single_output_is_certain_of_a_wrong_cause(folder):
    right = {*(folder / "cause").read_text().split(), *(["ok.completed"] if "array" in folder.name else [])}
    for path in folder.iterdir():
        if path.name.startswith(("q", "mail", "execd")):
            first = explain(path)["findings"][:1]
            assert {found["cause"] for found in first if found["confidence"] == "certain"} <= right, path.name


def test_directives_below_a_mail_give_the_limit():
    answer = explain(DATA / "founding/gridengine-vmem.txt", lang="en")
    assert "asked for 24 GB" in answer["text"].replace("\xa0", " ")
    assert commands(answer, "edit") == ["#$ -l h_vmem=49152M"]


@pytest.mark.parametrize("way", PASSED_ON)
@pytest.mark.parametrize("name", FORMATS)
def test_passed_on(name, way):
    text = (CAPTURES / name).read_text()
    text = text.partition("\n\n")[2] if name.endswith(".eml") else text
    assert summary(explain(PASSED_ON[way](text).encode())) == summary(explain(text))


@pytest.mark.parametrize("case", ["workdir-missing", "dependency", "start-time", "limit-quota", "running", "busy"])
def test_xml_says_what_the_text_says(case):
    as_xml, as_text = (explain(CAPTURES / case / name) for name in ("qstat-xml-j.xml", "qstat-j.txt"))
    assert summary(as_xml) == summary(as_text)


@pytest.mark.parametrize("folder", captures("gridengine"), ids=lambda folder: folder.name)
def test_nothing_of_the_schedulers_is_left_to_be_read_as_prose(folder):
    for path in folder.glob("q*"):
        assert read([Document(path.read_text())]).rest[0].text.strip() == "", path.name


LINES = sorted({line for path in CAPTURES.glob("*/[qmej]*") for line in path.read_text().split("\n")})


@given(
    st.lists(st.tuples(st.sampled_from(LINES), st.integers(0, 200), st.text('0 9.:=\n("<é', max_size=3)), max_size=60)
)
def test_mangled_input_never_crashes(pieces):
    text = "\n".join(line[:cut] + noise + line[cut + 1 :] for line, cut, noise in pieces)
    assert all(job.scheduler == "gridengine" for job in read([Document(text)]).jobs)
