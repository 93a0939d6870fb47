import pytest

from maxmargin._readers.sources import open_data
from maxmargin._readers.tables.reading import read_table
from maxmargin._readers.text_table import TableOptions


@pytest.fixture
def saved(tmp_path):
    def saved(content):
        path = tmp_path / "table"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return saved


@pytest.fixture
def read(saved):
    """Read a path, or text or bytes saved to a file, with flags given as keywords."""

    def read(content, expected=None, **options):
        with open_data(saved(content) if isinstance(content, str | bytes) else content) as source:
            return read_table(source, TableOptions(**options), expected)

    return read


@pytest.fixture(params=["interpreted", "compiled"])
def either_scanner(request, monkeypatch):
    spent = 0 if request.param == "interpreted" else float("inf")
    monkeypatch.setattr("maxmargin._readers.svmlight.reader._interpreted_bytes", spent)
