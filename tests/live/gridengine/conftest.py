import pytest

from tests.live.labs.gridengine import running_cell


@pytest.fixture(scope="module")
def shared_cell():
    with running_cell() as cell:
        yield cell


@pytest.fixture
def cell(shared_cell, monkeypatch):
    """The cell, on this process's PATH, emptied afterwards."""
    monkeypatch.setenv("PATH", shared_cell.variables["PATH"])
    yield shared_cell
    shared_cell.remove_all()
