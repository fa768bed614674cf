"""Transcripts with text that nobody said, or without some that was."""

import numpy as np
import pytest

import asr


def starts(done):
    return np.array([word.start for word in done.words])


def skipped(done):
    return [word for part in done.segments for word in part.unaligned]


@pytest.fixture(scope="module")
def clean(model, joined):
    return model.align(joined.path, joined.words)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_pages_of_unspoken_text_are_skipped(model, joined, clean, share):
    at, extra = round(share * len(joined.words)), ["seventeenth", "eleven"] * 400
    done = model.align(joined.path, [*joined.words[:at], *extra, *joined.words[at:]])
    assert len(extra) <= len(skipped(done)) <= len(extra) + 1 and not done.problem
    kept = [any(w.text == v.text and abs(w.start - v.start) < 0.1 for v in done.words) for w in clean.words]
    assert np.mean(kept) > 0.97


def test_unspoken_words_are_skipped_in_a_short_file(model, spoken):
    one = max(spoken, key=lambda one: len(one.words))
    extra = [word for word in ("seven", "zero", "three", "four", "six") if word not in one.words][:2] * 2
    right = model.align(one.samples, one.words, model.rate)
    done = model.align(one.samples, [*one.words[:2], *extra, *one.words[2:]], model.rate)
    assert done.text == right.text and skipped(done) == extra and done.segments[0].fit.suspect
    assert np.abs(starts(done) - starts(right)).max() < 0.1


def test_a_transcript_of_the_end_alone_is_found(model, joined, clean):
    done = model.align(joined.path, joined.words[-30:])
    assert np.mean(np.abs(starts(done) - starts(clean)[-30:]) < 0.1) > 0.95


def test_words_that_the_model_cannot_say_are_not_placed(model, joined):
    with pytest.raises(asr.AsrError, match="the model is of its language"):
        model.align(joined.path, ["слово"] * len(joined.words))
