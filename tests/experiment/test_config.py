import pytest
import yaml

from asr import AsrError, check, load_config, run
from asr.config.layers import BUNDLED

PLAIN = "corpus: demo\ntrain: [monophone]\n"


@pytest.fixture
def write(tmp_path):
    def write(text, name="c.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text.encode())
        return path

    return write


def names(stages):
    return [stage.name for stage in stages]


def test_giving_train_adds_nothing_unasked(write):
    config = load_config(write(PLAIN))
    assert names(config.frontend) == ["mfcc", "cmn", "deltas"]
    assert (config.adapters, config.corpus.train.augment) == ((), ())


def test_the_smallest_config_gets_the_default_recipe(write):
    config = load_config(write("corpus: {train: a, test: b}"))
    assert names(config.train) == names(load_config("demo").train)
    assert list(config.corpus.test) == ["test"]


def test_required_adapters_follow_the_order_of_training(write):
    config = load_config(write("corpus: demo\ntrain: [monophone, vtln, sat]\nadapt: [vtln, mllr]"))
    assert names(config.adapters) == ["vtln", "fmllr", "mllr"]


def test_scalars_mean_what_the_option_needs(write, tmp_path):
    config = load_config(write("corpus: {train: 010, test: {no: no}}\ndecode: {beam: 1e-3, max_active: 010}"))
    assert (config.decode.beam, config.decode.max_active) == (0.001, 10)
    assert (config.corpus.train.path, config.corpus.test["no"].path) == (tmp_path / "010", tmp_path / "no")


def test_bom_and_crlf_change_nothing(write):
    assert load_config(write("\ufeff" + PLAIN.replace("\n", "\r\n"))) == load_config(write(PLAIN, "d.yaml"))


def test_extends_merges_mappings_replaces_lists_and_keeps_each_files_folder(write, tmp_path):
    write("corpus: {train: a, test: b}\ntrain: [monophone, triphone]\ndecode: {beam: 5}", "base/base.yaml")
    config = load_config(
        write("extends: base/base.yaml\ncorpus: {test: c}\ntrain: [whole_word]\ndecode: {lm_weight: 3}")
    )
    assert (config.corpus.train.path, config.corpus.test["test"].path) == (
        tmp_path / "base/a",
        tmp_path / "c",
    )
    assert (names(config.train), config.decode.beam, config.decode.lm_weight) == (["whole_word"], 5, 3)


def test_overrides_reach_stage_options_by_name_or_place(write):
    sets = [
        "train=[monophone, triphone]",
        "train.triphone.states=77",
        "frontend.0.num_ceps=12",
        "decode.beam=9",
    ]
    config = load_config(write("corpus: demo"), sets)
    assert (config.train[1].states, config.frontend[0].num_ceps, config.decode.beam) == (77, 12, 9)


def test_an_override_reaches_stages_however_they_are_written(write):
    path = write("corpus: {name: demo, test: {augment: noise}}\ntrain: monophone")
    config = load_config(path, ["corpus.test.augment.noise.source=pink", "train.monophone.iterations=2"])
    assert config.corpus.test["test"].augment[0].source == ("pink",)
    assert config.train[0].iterations == 2
    with pytest.raises(AsrError, match="indented below"):
        load_config(write("corpus: demo\ntrain:\n- monophone:\n  iterations: 3"), "train.0.alignments=1")


def test_channel_is_an_option_of_a_lone_test_set_or_the_name_of_a_set(write, tmp_path):
    tests = load_config(write("corpus: {train: a, test: b}"), ["corpus.test.channel=1"]).corpus.test
    assert [(name, s.path, s.channel) for name, s in tests.items()] == [("test", tmp_path / "b", 1)]
    tests = load_config(write("corpus: {train: a, test: {clean: b, channel: c}}")).corpus.test
    assert list(tests) == ["clean", "channel"]


def test_a_named_corpus_does_not_pose_as_the_test_sets_that_it_replaces(write):
    text = "corpus: {train: a, test: {quiet: b, street: c, fast: {path: b, augment: [speed]}}}"
    tests = load_config(write(text), ["corpus=demo"]).corpus.test
    assert {name: (s.path, len(s.augment)) for name, s in tests.items()} == {
        "test": (None, 0),
        "fast": (None, 1),
    }


@pytest.mark.parametrize(
    ("lm", "sets", "expected"),
    [
        ("{text: a, order: 4}", ["lm.text=train"], {"text": "train", "order": 4}),
        ("a.arpa", ["lm.order=2", "lm.phones=true"], {"phones": True, "order": 2}),
        ("{text: train}", ["lm.phones=false"], {"text": "train"}),
        ("{phones: true, fold: timit39}", ["lm.text=train"], {"text": "train"}),
        ("{words: a, loop: true}", ["lm.text=train"], {"text": "train"}),
    ],
)
def test_a_new_language_model_keeps_the_options_that_apply_to_it(write, lm, sets, expected):
    assert load_config(write(f"{PLAIN}lm: {lm}"), sets).lm.model_dump(exclude_defaults=True) == expected


def test_an_order_that_would_be_ignored_is_refused(write):
    with pytest.raises(AsrError, match=r"lm\.order has no effect"):
        check(write(PLAIN + "lm: {path: a.arpa, order: 2}"))


def test_null_gives_the_default_front_end_and_no_test_set(write):
    config, inputs, _ = check(write(PLAIN), ["frontend=null", "corpus.test=null", "corpus=demo"])
    assert (names(config.frontend), inputs.tests) == (["mfcc", "cmn", "deltas"], {})


def test_a_test_set_that_is_also_dev_is_marked_as_tuned_on(write):
    sets = ["train.monophone={iterations: 2, alignments: 1}", "corpus.test.part=dev", "decode.lm_weight=12"]
    result = run(write(PLAIN), overrides=[*sets, "corpus.train.part=test", "decode.max_active=50"], jobs=1)
    assert result.sets["test"].tuned_on
    assert any("also in the dev set" in warning for warning in result.warnings)


def test_the_resolved_config_is_itself_a_config(write):
    config = load_config(write("corpus: {train: a, test: {x: b, y: c}}\nlexicon: graphemes\nlm: {order: 2}"))
    assert load_config(write(config.as_yaml(), "elsewhere/resolved.yaml")) == config


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PLAIN + "decod: {}", r"c.yaml:3: decod: unknown key; did you mean 'decode'"),
        (PLAIN + "decode:\n  beem: 3", r"c.yaml:4: decode.beem: unknown key; did you mean 'beam'"),
        (PLAIN + "train: []", r"c.yaml:3: 'train' is given twice"),
        ("corpus: demo\ntrain:\n  - monofone", r"c.yaml:3: .*did you mean 'monophone'"),
        (
            "corpus: demo\ntrain:\n  - monophone:\n      iteration: 3",
            r"c.yaml:4: .*did you mean 'iterations'",
        ),
        (
            "corpus: demo\ntrain:\n  - monophone: {iterations: many}",
            r"c.yaml:3: monophone.iterations: .*many",
        ),
        ("corpus: demo\ntrain:\n  - monophone:\n    iterations: 3", r"c.yaml:3: .*indented below"),
        ("corpus: demo\ntrain: [cmvn]", r"c.yaml:2: .*belongs under 'frontend'"),
        ("corpus:\n\ttrain: a", r"c.yaml:2: .*not tabs"),
        ("corpus: demo\ndecode:\xa0\n  beam: 3", r"line 2 has a no-break space"),
        ("```yaml\ncorpus: demo\n```", r"c.yaml:1: .*Markdown"),
        ("extends: ~nobody9/c.yaml", r"neither a file"),
        ("extends: c.yaml", r"extends itself"),
        ("extends: an5", r"c.yaml:1: .*did you mean 'an4'"),
        ("train: [monophone]", r"'corpus' is needed"),
        ("corpus: {train: a, test: {../x: b}}", r"will name a file"),
        ("corpus: {train: a, test: {train: a}}", r"names the training set"),
        ("corpus: some/folder", r"c.yaml:1: .*\{train: DIR, test: DIR\}"),
        (PLAIN + "lm: {loop: true}", r"c.yaml:3: .*give `words`"),
        ("a: &a [*a]", r"levels"),
        (
            "a: &a [x, x]\n"
            + "".join(f"k{i}: &{'a' * (i + 2)} [*{'a' * (i + 1)}, *{'a' * (i + 1)}]\n" for i in range(20)),
            "too much",
        ),
    ],
)
def test_mistakes_are_named_with_their_line(write, text, expected):
    with pytest.raises(AsrError, match=expected):
        load_config(write(text))


def test_check_lists_every_problem(write):
    text = "corpus: {train: none, test: gone}\nlexicon: lost.txt\nfrontend: [cmn, mfcc]\ntrain: [triphone]"
    with pytest.raises(AsrError) as caught:
        check(write(text))
    for expected in ("none", "gone", "lost.txt", "move it after 'mfcc'", "begin with monophone"):
        assert sum(expected in problem for problem in caught.value.problems) == 1


@pytest.mark.parametrize("path", sorted((BUNDLED / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_bundled_config_can_be_run(path):
    if "synthetic" in (yaml.safe_load(path.read_text(encoding="utf-8")).get("classify") or {}):
        pytest.skip("it needs no corpus, and the classifier's tests run it")
    if "{pretrained:" in path.read_text(encoding="utf-8"):
        pytest.importorskip("transformers")
    _, inputs, _ = check(path.stem, {"corpus": "demo"})
    assert inputs.train.utterances
