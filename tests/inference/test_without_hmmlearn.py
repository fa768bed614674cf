import sys

import pytest

import asr


def test_to_hmmlearn_says_what_to_install(demo_run, monkeypatch):
    monkeypatch.setitem(sys.modules, "hmmlearn", None)
    with pytest.raises(asr.AsrError, match="pip install hmmlearn"):
        asr.Model(demo_run.system).to_hmmlearn()
