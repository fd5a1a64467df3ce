import re
from importlib import metadata

from tests.support import REPOSITORY

LOCK = (REPOSITORY / "requirements.lock").read_text()


def test_the_lock_file_names_no_address():
    assert "://" not in LOCK


def test_no_locked_package_is_under_the_gpl():
    locked = set(re.findall(r"^([\w.-]+)==", LOCK, re.MULTILINE))
    installed = [d.metadata for d in metadata.distributions() if re.sub(r"[_.]", "-", d.name.lower()) in locked]
    assert len(installed) > len(locked) / 2
    for package in installed:
        # A long `License` field also lists what a wheel bundles; its first line is the package's own.
        stated = [package.get("License-Expression", ""), package.get("License", "").partition("\n")[0]]
        stated += [line for line in package.get_all("Classifier", []) if line.startswith("License")]
        assert not re.search(r"\bA?GPL", " ".join(stated)), package["Name"]
