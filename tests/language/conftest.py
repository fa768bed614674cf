import pytest


@pytest.fixture
def saved(tmp_path):
    def save(text, name="input.txt"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return save
