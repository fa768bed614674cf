import numpy as np
import pytest
import soundfile


@pytest.fixture
def tone():
    def make(rate=16000, seconds=1.0, hertz=440):
        return (0.5 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)).astype(np.float32)

    return make


@pytest.fixture
def put(tmp_path, tone):
    """Writes text, bytes or samples (by default a second of tone) below tmp_path."""

    def write(name, content=None, rate=16000, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            soundfile.write(path, tone(rate) if content is None else content, rate, **options)
        return path

    return write
