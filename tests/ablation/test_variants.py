import pytest

from asr.config.variants import expand
from asr.errors import AsrError

BASE = {"corpus": "demo", "frontend": ["mfcc", "cmn", "deltas"], "train": ["monophone", "triphone"]}


def variants(section, overrides=(), only=(), base=BASE):
    return {v.name: v for v in expand({**base, "ablate": section}, overrides, only)[1]}


def names(stages):
    return [stage.name for stage in stages]


def test_the_config_itself_is_the_baseline_unless_one_is_named():
    found = variants({"variants": {"a": {"decode.beam": 7}, "b": {"decode": {"beam": 8}}}})
    assert [(name, v.baseline) for name, v in found.items()] == [
        (n, "baseline") for n in ("baseline", "a", "b")
    ]
    assert (found["a"].config.decode.beam, found["b"].config.decode.beam) == (7, 8)
    assert list(variants({"baseline": "a", "variants": {"a": {"decode.beam": 7}}})) == ["a"]
    assert variants({"variants": {"a": {"decode.beam": 7}, "plain": None}})["a"].baseline == "plain"


def test_a_grid_is_crossed_with_the_variants_and_compared_point_by_point():
    section = {"variants": {"plp": {"frontend": ["plp", "deltas"]}}, "grid": {"decode.beam": [7, 9]}}
    found = variants(section)
    assert found["plp, beam=9"].baseline == "baseline, beam=9"
    assert found["plp, beam=9"].config.decode.beam == 9
    assert len(found) == 4
    assert {v.baseline for v in variants(section | {"baseline": "plp, beam=9"}).values()} == {"plp, beam=9"}


def test_a_lone_grid_is_compared_with_its_first_point():
    found = variants({"grid": {"decode.beam": [7, 9], "train.triphone.iterations": [2, 3]}})
    assert {v.baseline for v in found.values()} == {"beam=7, iterations=2"}
    assert found["beam=9, iterations=3"].config.train[1].iterations == 3


def test_keys_of_a_stage_skip_the_variants_without_it():
    section = {
        "baseline": "mono",
        "variants": {"mono": {"train": ["monophone"]}, "tri": {}},
        "grid": {"train.triphone.iterations": [2, 3]},
    }
    found = variants(section, ["train.triphone.alignments=0"])
    assert list(found) == ["mono", "tri, iterations=2", "tri, iterations=3"]
    assert found["tri, iterations=3"].baseline == "mono"
    assert found["tri, iterations=3"].config.train[1].alignments == 0


def test_overrides_merge_with_a_variant_which_wins():
    found = variants({"variants": {"a": {"decode": {"beam": 7}}}}, ["decode={beam: 9, lm_weight: 5}"])
    assert (found["a"].config.decode.beam, found["a"].config.decode.lm_weight) == (7, 5)


def test_an_override_in_short_form_survives_a_variants_long_form():
    found = variants({"variants": {"a": {"corpus": {"train": {"copies": "frontend"}}}}}, ["corpus=an4"])
    assert [v.config.corpus.name for v in found.values()] == ["an4", "an4"]


def test_an_override_may_name_a_stage_that_only_a_variant_has():
    section = {"variants": {"plp": {"frontend": ["plp", "deltas"]}}}
    assert variants(section, ["frontend.plp.num_ceps=9"])["plp"].config.frontend[0].num_ceps == 9
    with pytest.raises(AsrError, match="no variant has that stage"):
        variants(section, ["frontend.ppl.num_ceps=9"])


def test_leave_one_out_drops_exactly_one_stage():
    found = variants({"leave_one_out": True}, ["train.triphone.iterations=2"])
    assert list(found) == ["baseline", "without cmn", "without deltas", "without triphone"]
    assert names(found["without cmn"].config.frontend) == ["mfcc", "deltas"]
    assert found["without cmn"].config.train[1].iterations == 2
    assert names(found["without triphone"].config.train) == ["monophone"]
    assert list(variants({"leave_one_out": ["train", "cmn"]})) == [
        "baseline",
        "without cmn",
        "without triphone",
    ]


def test_leave_one_out_keeps_the_rest_of_the_default_recipe():
    def stages(config):
        return [*config.corpus.train.augment, *config.frontend, *config.train, *config.adapt]

    baseline, *others = variants({"leave_one_out": True}, base={"corpus": "demo"}).values()
    assert others
    for variant in others:
        assert len(stages(variant.config)) == len(stages(baseline.config)) - 1
        assert all(stage in stages(baseline.config) for stage in stages(variant.config))
        assert variant.config.decode == baseline.config.decode
        assert (variant.config.adapters, variant.config.train, variant.config.frontend) != (
            baseline.config.adapters,
            baseline.config.train,
            baseline.config.frontend,
        )


def test_leave_one_out_refuses_a_stage_picked_by_its_place():
    with pytest.raises(AsrError, match="not its place"):
        variants({"leave_one_out": True}, ["train.1.iterations=3"])


def test_only_keeps_the_baselines_too():
    section = {"variants": {"a": {"decode.beam": 7}, "b": {"decode.beam": 8}}}
    assert list(variants(section, only=["b"])) == ["baseline", "b"]
    with pytest.raises(AsrError, match="no variant 'c'"):
        variants(section, only=["c"])


@pytest.mark.parametrize(
    ("section", "message"),
    [
        (None, "nothing to compare"),
        ({"varients": {}}, "did you mean 'variants'"),
        ({"baseline": "plane", "variants": {"plain": {}}}, "did you mean 'plain'"),
        ({"grid": {"decode.beam": []}}, "at least one value"),
        ({"grid": {"decode.beam": [7, 7]}}, "twice"),
        ({"grid": {"train.sat.iterations": [1]}}, "no variant has that stage"),
        ({"grid": {key: list(range(100)) for key in "abcde"}}, "too many"),
        ({"leave_one_out": ["cnm"]}, "no 'cnm' to leave out"),
        ({"variants": {"a": ["plp"]}}, "mapping"),
    ],
)
def test_mistakes_are_named(section, message):
    with pytest.raises(AsrError, match=message):
        variants(section)


def test_a_variants_paths_and_mistakes_belong_to_its_file(tmp_path):
    path = tmp_path / "x.yaml"
    path.write_text("corpus: demo\nablate:\n  variants:\n    no: {lm: my.arpa}\n    bad: {decode.bean: 3}\n")
    found = {v.name: v for v in expand(path, (), ())[1]}
    assert found["no"].config.lm.path == tmp_path / "my.arpa"
    assert "x.yaml:5" in found["bad"].error


def test_without_tandem_features_their_adapters_become_plain_ones():
    found = variants({"leave_one_out": ["tandem"]}, base={"corpus": "demo"})
    (without,) = (v.config for name, v in found.items() if "(train." in name)
    assert [stage.name for stage in without.adapters] == ["vtln", "fmllr", "fmllr", "fmllr"]
