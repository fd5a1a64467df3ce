from tests.surface import pinned, surface


def test_nothing_public_is_renamed_or_removed():
    promised = pinned()
    assert {line.split()[0] for line in promised} == {"answer", "cause", "command", "python", "route", "setting"}
    assert sorted(promised - surface()) == []
