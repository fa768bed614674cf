"""The shipped demo corpus."""

from pathlib import Path

import pytest
import soundfile
from numpy.testing import assert_array_equal

DEMO = Path(__file__).parents[2] / "data/demo"


def table(name):
    return {key: rest for key, *rest in map(str.split, (DEMO / name).read_text().splitlines())}


def test_it_is_small():
    assert sum(file.stat().st_size for file in DEMO.rglob("*") if file.is_file()) < 4_000_000


def test_test_voices_are_unheard_and_their_words_are_not():
    train, dev, test = (set(table(f"{role}/wav.scp")) for role in ("train", "dev", "test"))
    assert len(train | dev | test) == len(train) + len(dev) + len(test) >= 32 and len(test) >= 8
    train, dev, test = (set().union(*table(f"{role}/text").values()) for role in ("train", "dev", "test"))
    assert dev | test <= train == set(table("lexicon.txt"))


@pytest.mark.parametrize("role", ["train", "dev", "test"])
def test_seeking_to_a_segment_is_exact(role):
    paths = {key: DEMO / path for key, (path,) in table(f"{role}/wav.scp").items()}
    whole = {key: soundfile.read(path, dtype="float32")[0] for key, path in paths.items()}
    for key, *times in table(f"{role}/segments").values():
        start, stop = (round(float(time) * 16000) for time in times)
        samples, _ = soundfile.read(paths[key], start=start, stop=stop, dtype="float32")
        assert len(samples) == stop - start
        assert_array_equal(samples, whole[key][start:stop])
