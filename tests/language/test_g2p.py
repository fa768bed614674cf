import random
from collections import Counter

import numpy as np
import pytest
from typer.testing import CliRunner

import asr
from asr.cli.main import app
from asr.language.g2p import learning
from asr.language.g2p.alignment import Entry, align
from asr.language.g2p.learning import learn_g2p
from asr.language.g2p.model import G2p
from asr.language.lexicon import Lexicon, Pronunciation
from asr.language.lexicon_file import read_lexicon
from asr.runtime.store import Store

SOUNDS = {"ph": "F", "x": "K S", "t": "T", "m": "M", "p": "P", "s": "S", "a": "A", "i": "I", "o": "O"}


def invented(count, seed=0):
    """A language with a digraph, a letter of two phones, a c that is soft before i, and a silent final e."""
    rng, words = random.Random(seed), {}
    while len(words) < count:
        syllables = [(rng.choice(["ph", *"xtmpsc"]), rng.choice("aio")) for _ in range(rng.randint(2, 4))]
        said = " ".join(f"{SOUNDS.get(c, 'CH' if v == 'i' else 'K')} {SOUNDS[v]}" for c, v in syllables)
        words["".join(map("".join, syllables)) + rng.choice(["", "e"])] = tuple(said.split())
    return list(words.items())


def lexicon_of(entries):
    return Lexicon(tuple(Pronunciation(word, tuple(phones)) for word, phones in entries))


@pytest.fixture(scope="module")
def model():
    return G2p.learn(invented(400))


@pytest.fixture
def lexicon_file(tmp_path):
    path = tmp_path / "lexicon.txt"
    path.write_text("".join(f"{word} {' '.join(phones)}\n" for word, phones in invented(300)))
    return path


def test_alignment_spells_out_each_entry_and_finds_the_planted_graphones():
    entries = [Entry(tuple(word), phones) for word, phones in invented(400)]
    paths = align(entries).paths
    assert [Entry(*(sum(side, ()) for side in zip(*path, strict=True))) for path in paths] == entries
    used = {g for path in paths for g in path}
    assert {(("p", "h"), ("F",)), (("x",), ("K", "S"))} <= used


def test_planted_rules_are_recovered(model):
    unseen = invented(600)[400:]
    assert sum(model.guess(word)[0].phones == phones for word, phones in unseen) >= 198


def test_search_agrees_with_summing_over_every_alignment():
    rng = random.Random(1)
    noisy = [(w, [rng.choice("AIO") if p in "AIO" else p for p in said]) for w, said in invented(200)]
    model = G2p.learn(noisy, order=3)

    def cuts(letters):
        if not letters:
            yield []
        for k, (own, _) in enumerate(model.graphones):
            if letters[: len(own)] == own:
                yield from ([k, *rest] for rest in cuts(letters[len(own) :]))

    for word in ("phax", "tice", "mop"):
        exact = Counter()
        for cut in cuts(tuple(word[::-1])):
            phones = tuple(p for k in cut for p in model.graphones[k][1])[::-1]
            exact[phones] += np.exp(model.ngram.score([model.ngram.words[k] for k in cut]))
        found = model.guess(word, 100)[:3]
        assert [g.phones for g in found] == [phones for phones, _ in exact.most_common(3)]
        assert [g.probability for g in found] == pytest.approx(
            [weight / exact.total() for _, weight in exact.most_common(3)], abs=1e-3
        )


def test_unseen_case_accents_and_punctuation_are_read_as_the_plain_word(model):
    assert model.guess("PHÁ-tï") == model.guess("phati") != []


@pytest.mark.parametrize("word", ["tøma", "мама", "你好", "ta5", "--", "", "ta" * 1000])
def test_no_guess_with_an_unseen_letter(model, word):
    assert model.guess(word) == []


def test_a_letter_seen_only_in_a_digraph_can_stand_alone(model):
    assert model.guess("hato")[0].phones[-2:] == ("T", "O")


def test_a_script_of_syllables_is_learnt():
    rng, signs = (
        random.Random(0),
        {"山": "sh a n", "天": "t i a n", "大": "d a", "光": "g u a ng", "马": "m a"},
    )
    words = {"".join(rng.choices(list(signs), k=rng.randint(1, 3))) for _ in range(150)}
    model = learn_g2p(lexicon_of((w, " ".join(map(signs.get, w)).split()) for w in words))
    assert " ".join(model.guess("光马天山")[0].phones) == "g u a ng m a t i a n sh a n"
    assert model.guess("光海") == []


@pytest.mark.parametrize(
    "entries",
    [
        [],
        [("ta", "TA")],
        [("你好", "nihao"), ("世界", "shijie"), ("中国", "zhongguo")],
        [(word, [word]) for word, _ in invented(100)],
    ],
)
def test_a_lexicon_that_teaches_nothing_gives_no_guesses(entries):
    model = learn_g2p(lexicon_of(entries))
    assert model.guess("tata") == model.guess("你界") == []


def test_a_large_lexicon_is_learnt_once(tmp_path, monkeypatch):
    entries = invented(learning.SMALL, seed=2)
    first = learn_g2p(lexicon_of(entries), Store(tmp_path))
    monkeypatch.setattr(learning, "_recent", {})
    monkeypatch.setattr(G2p, "learn", None)
    reweighted = [Pronunciation(word, phones, 0.5) for word, phones in reversed(entries)]
    again = learn_g2p(Lexicon((*reweighted, Pronunciation("zz", ("Z",), guessed=True))), Store(tmp_path))
    assert again is not first
    assert again.guess("phixoce", 3) == first.guess("phixoce", 3)


def test_command_writes_a_lexicon_that_reads_back(lexicon_file, tmp_path):
    known, said = invented(1)[0]
    (tmp_path / "words.txt").write_text(f"Phixotamaci 12\n\nмама\n{known}\n", encoding="utf-8")
    command = ["g2p", str(lexicon_file), str(tmp_path / "words.txt")]
    done = CliRunner().invoke(app, command)
    assert done.stdout == f"Phixotamaci\tF I K S O T A M A CH I\n{known}\t{' '.join(said)}\n"
    assert "мама" in done.stderr
    assert CliRunner().invoke(app, [*command, "--nbest", "3", "--out", str(tmp_path / "new")]).exit_code == 0
    weights = [p.probability for p in read_lexicon(tmp_path / "new").lookup("phixotamaci")]
    assert len(weights) > 1
    assert weights == sorted(weights, reverse=True)


def test_command_never_overwrites_the_lexicon(lexicon_file):
    before = lexicon_file.read_text()
    done = CliRunner().invoke(app, ["g2p", *[str(lexicon_file)] * 2, "--out", str(lexicon_file)])
    assert isinstance(done.exception, asr.AsrError)
    assert lexicon_file.read_text() == before


def test_python_api(lexicon_file):
    found = asr.g2p(lexicon_file, ["phatotatoma", "[noise]"])
    assert found["phatotatoma"][0].phones == tuple("FATOTATOMA")
    assert found["[noise]"] == ()


@pytest.mark.parametrize("table", ['Word,Count\ntamo,3\n"pito",1\n', "tamo;3\r\n;\r\npito;1\r\n"])
def test_a_spreadsheets_first_column_is_the_word_list(lexicon_file, tmp_path, table):
    (tmp_path / "words.csv").write_text(table)
    assert list(asr.g2p(lexicon_file, tmp_path / "words.csv")) == ["tamo", "pito"]
