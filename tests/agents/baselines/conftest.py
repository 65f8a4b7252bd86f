import pytest


@pytest.fixture
def write(tmp_path):
    """Return a function that writes prompt files, and returns their folder."""

    def write(**prompts):
        for name, content in prompts.items():
            (tmp_path / f"{name}.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path

    return write
