import os

import numpy as np
import pytest

from asr.errors import AsrError
from asr.runtime.cache import usage
from asr.runtime.context import open_context


@pytest.fixture(autouse=True)
def _small_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ASR_CACHE", str(tmp_path))
    monkeypatch.setenv("ASR_CACHE_GB", "0.00035")  # three entries


def fetch(context, key):
    """Whether it was stored."""
    made = []
    context.store.fetch(key, lambda: made.append(key) or np.zeros(100_000, np.uint8))
    return not made


def test_the_least_recently_used_result_goes_first(tmp_path):
    with open_context(1) as context:
        for key in "abc":
            fetch(context, key)
        for entry in tmp_path.glob("results/*/*"):
            os.utime(entry, (0, 0))
        assert fetch(context, "a") and fetch(context, "c")
        fetch(context, "d")
        assert [fetch(context, key) for key in "acdb"] == [True, True, True, False]


def test_the_limit_holds_during_a_run_and_spares_other_files(tmp_path):
    (mine := tmp_path / "results/00/notes.txt").parent.mkdir(parents=True)
    mine.write_bytes(bytes(500_000))
    with open_context(4) as context:
        list(context.pool.map(lambda key: fetch(context, str(key % 20)), range(60)))
        assert usage()["results"][1] <= 350_000
    assert mine.exists()


def test_a_lowered_limit_applies_to_the_next_run_and_is_shown(monkeypatch, cli):
    with open_context(1) as context:
        fetch(context, "a"), fetch(context, "b")
    monkeypatch.setenv("ASR_CACHE_GB", "0.00015")
    with open_context(1):
        pass
    assert usage()["results"][0] == 1
    assert "under 0.00015 GB" in cli("cache").stdout


@pytest.mark.parametrize("value", ["lots", "-1", "nan"])
def test_a_limit_that_is_no_size_is_refused(monkeypatch, value):
    monkeypatch.setenv("ASR_CACHE_GB", value)
    with pytest.raises(AsrError, match="ASR_CACHE_GB"), open_context(1):
        pass
