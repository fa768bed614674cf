import os
import subprocess
import sys
from pathlib import Path

import pytest

SMALL = {
    "corpus": "demo",
    "train": [
        {"monophone": {"iterations": 12, "alignments": 5}},
        {"triphone": {"iterations": 6, "alignments": 1}},
    ],
    "decode": {"lm_weight": 16, "word_penalty": 0},
}


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ASR_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def asr_data():
    if not os.environ.get("ASR_DATA"):
        pytest.skip("ASR_DATA is not set")
    return Path(os.environ["ASR_DATA"])


@pytest.fixture(scope="session")
def small_config():
    """A quick triphone recipe on the demo corpus."""
    return SMALL


@pytest.fixture(scope="session")
def context(_own_cache):
    from asr.runtime.context import open_context

    with open_context(1) as opened:
        yield opened


@pytest.fixture(scope="session")
def demo_run(_own_cache):
    import asr

    return asr.run(SMALL, jobs=1)


@pytest.fixture(scope="session")
def demo_data(context):
    import asr
    from asr.system.dataset import Dataset

    return Dataset.of(asr.check(SMALL)[1].train.utterances, context)


@pytest.fixture(scope="session")
def cli(_own_cache):
    """Runs the command in a new process, and returns its CompletedProcess."""

    def run(*arguments, **options):
        command = [sys.executable, "-m", "asr", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)

    return run
