import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a scratch file, exactly as given."""

    def write(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
