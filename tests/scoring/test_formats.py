"""STM, CTM, sclite's marks, plain lines and long lines."""

import random
import re
import shutil
import subprocess

import jiwer
import pytest

from asr.errors import AsrError
from asr.scoring import pieces
from asr.scoring.files import score_files
from asr.scoring.wer import score

needs_sclite = pytest.mark.skipif(not shutil.which("sctk"), reason="needs sctk")


@pytest.fixture
def scored(tmp_path):
    def run(ref, hyp, names=("ref", "hyp"), **options):
        for name, text in zip(names, (ref, hyp), strict=True):
            (tmp_path / name).write_text(text, encoding="utf-8")
        return score_files(tmp_path / names[0], [tmp_path / names[1]], **options)[0]

    return run


def sclite(folder, arguments):
    """Each utterance's edit script, in the order of the reference."""
    out = subprocess.check_output(f"sctk sclite {arguments} -o sgml stdout".split(), cwd=folder, text=True)
    paths = re.findall(r'<PATH [^\n]*sequence="(\d+)"[^\n]*\n([^\n<]*)', out)
    return [
        "".join(re.findall(r"(?:^|:)([CSDI]),", body)) for _, body in sorted(paths, key=lambda p: int(p[0]))
    ]


def random_words(rng, most, alternatives=0.0, optional=0.0):
    def word():
        if rng.random() < alternatives:
            options = [random_words(rng, 2, alternatives / 2) or "@" for _ in range(rng.randint(2, 3))]
            return "{ " + " / ".join(options) + " }"
        return f"({rng.choice('abcde')})" if rng.random() < optional else rng.choice("abcde")

    return " ".join(word() for _ in range(rng.randint(0, most)))


def trn(lines):
    return "".join(f"{line} (s_{k})\n" for k, line in enumerate(lines))


@needs_sclite
@pytest.mark.parametrize(("flag", "verbatim"), [("-D", False), ("", True)])
def test_optional_words_align_as_in_sclite(scored, tmp_path, flag, verbatim):
    rng = random.Random(0)
    refs, hyps = ([random_words(rng, 8, optional=share) for _ in range(600)] for share in (0.3, 0.05))
    result = scored(trn(refs), trn(hyps), weights="sclite", verbatim=verbatim)
    assert list(result.scripts.values()) == sclite(tmp_path, f"-r ref trn -h hyp trn -i spu_id {flag}")


@needs_sclite
def test_alternatives_align_as_in_sclite(scored, tmp_path):
    rng = random.Random(1)
    refs, hyps = ([random_words(rng, 8, alternatives=share) for _ in range(1000)] for share in (0.3, 0))
    ours = list(scored(trn(refs), trn(hyps), weights="sclite", verbatim=True).scripts.values())
    theirs = sclite(tmp_path, "-r ref trn -h hyp trn -i spu_id")

    def cost(script):
        return sum({"C": 0, "S": 4, "D": 3, "I": 3}[step] for step in script)

    assert list(map(cost, ours)) == list(map(cost, theirs))
    assert sum(map(str.__eq__, ours, theirs)) >= 990  # a few ties beside an `@` go the other way


def test_unit_weights_take_the_best_of_all_readings(scored):
    rng = random.Random(2)
    groups = [[[random_words(rng, 2) for _ in range(2)] for _ in range(3)] for _ in range(200)]
    hyps = [random_words(rng, 6) for _ in groups]
    refs = [" ".join(f"{{{a or '@'}/{b or '@'}}}" for a, b in line) for line in groups]
    result = scored(trn(refs), trn(hyps))
    for (a, b, c), hyp, counts in zip(groups, hyps, result.utterances.values(), strict=True):
        readings = [f"{x} {y} {z}".split() for x in a for y in b for z in c]
        assert counts.errors == min(score({"": one}, {"": hyp.split()}).errors for one in readings)


@needs_sclite
def test_ctm_words_find_their_segments_as_in_sclite(scored, tmp_path):
    rng, stm, ctm = random.Random(3), "", ""
    for track in (f"r{k:02} {channel}" for k in range(20) for channel in "AB"):
        end = 0
        for _ in range(10):
            start = end + rng.choice([0, 0, 0.5, 2])
            end = start + rng.randint(2, 12) / 4
            words = "IGNORE_TIME_SEGMENT_IN_SCORING" if rng.random() < 0.1 else random_words(rng, 5)
            stm += f"{track} s{rng.randrange(3)} {start} {end} {rng.choice(['', '<o,f0>'])} {words}\n"
        for start in sorted(rng.sample(range(int(end * 4) + 8), 30)):
            ctm += f"{track} {start / 4} {rng.randint(1, 4) / 4} {rng.choice('abcde')} 0.9\n"
    result = scored(stm, ctm, weights="sclite")
    assert list(result.scripts.values()) == sclite(tmp_path, "-r ref stm -h hyp ctm")
    assert sorted(result.by_speaker()) == ["s0", "s1", "s2"]


STM = ";; notes\nrec A ann 0.0 2.0 <o> One, two.\nrec A bob 2.0 4.0 three\n"
CTM = "rec 1 2.5 0.4 tree\nrec 1 0.2 0.4 one\nrec 1 0.8 0.4 two\n"


@pytest.mark.parametrize(
    ("ref", "hyp"),
    [
        (STM, CTM),
        (STM, "rec one two tree"),
        ("rec one two three", CTM),
        (CTM.replace("tree", "three"), CTM),
        ("please close door\n", "please close floor"),
        ("the cat\n\nthe\n", "the cat\n\n\n\n"),
        ("the cat\n\nthe\n", "the cat\nthem\n"),
        ("ann a\nbob b c\n", "bob b c\nann x\n"),
        ("u1 {um/uh} yes { all right / @ } no", "u1 uh yes know"),
    ],
)
def test_one_error_in_three_words(scored, ref, hyp):
    result = scored(ref, hyp)
    assert (result.errors, result.words, result.missing, result.extra) == (1, 3, (), ())


def test_a_ctm_meets_kaldi_segments(scored, tmp_path):
    (tmp_path / "segments").write_text("u1 rec 0 2\nu2 rec 2 -1\n")
    assert scored("u1 one two\nu2 three\n", CTM, ("text", "hyp")).scripts == {"u1": "CC", "u2": "S"}


def test_tracks_on_one_side_only_are_listed(scored):
    result = scored(STM + "other A ann 0.0 1.0 hi\n", CTM + "rec 2 0.1 0.1 yes\n")
    assert (result.missing, result.extra) == (("other-A-0.00-1.00",), ("rec (channel 2)",))


def test_the_user_may_say_whether_there_are_ids(scored):
    assert (
        scored("ann a b", "ann a c", ids=True).words == scored("ann a b", "ann a c", verbatim=True).words == 2
    )
    assert scored("u1 a b", "u1 a c", ids=False).words == 3


@pytest.mark.parametrize(
    ("ref", "hyp", "names", "message"),
    [
        ("a b\nc d\n", "e f\n", ("ref", "hyp"), "1 lines of text for the reference's 2"),
        ("a b\n", "u1 a b\n", ("ref", "hyp"), "seem to start with ids"),
        ("rec 1 ann 2 1 a\n", CTM, ("r.stm", "hyp"), "r.stm:1: this is not an STM"),
        (STM, "rec 1 0,5 1 a\n", ("ref", "h.ctm"), "h.ctm:1: this is not a CTM"),
        (STM, "rec 1 0.5 1 new york\n", ("ref", "h.ctm"), "one word a line"),
        ("a (u1)", "{ a / b } (u1)", ("ref", "hyp"), "only a reference"),
    ],
)
def test_bad_pairs(scored, ref, hyp, names, message):
    with pytest.raises(AsrError, match=message):
        scored(ref, hyp, names)


@pytest.mark.parametrize("seed", range(12))
def test_long_lines_in_pieces_have_the_errors_of_the_whole(monkeypatch, seed):
    monkeypatch.setattr(pieces, "LONG", 1000)
    monkeypatch.setattr(pieces, "PIECE", 200)
    rng, words = random.Random(seed), [a + b for a in "abcdefgh" for b in ("", "x", "yz")]
    ref = rng.choices(words, k=3000)
    hyp = [
        new
        for word in ref
        for new in ([word] if rng.random() > 0.2 else rng.choices(words, k=rng.randrange(3)))
    ]
    at = rng.randrange(500, 2000)
    hyp[at : at + 160] = hyp[at + 60 : at + 160] + hyp[at : at + 60]
    result = score({"u": ref}, {"u": hyp})
    assert len(result._aligned["u"].pieces) > 5
    assert result.wer == pytest.approx(100 * jiwer.wer(" ".join(ref), " ".join(hyp)))
    assert result.cer == pytest.approx(100 * jiwer.cer(" ".join(ref), " ".join(hyp)))
    assert [word for _, word in result.alignment("u") if word] == hyp
