"""The model file's own names, and the checks on what it holds."""

from dataclasses import dataclass, fields, replace

import numpy as np
import pytest

import asr
from asr.runtime.archive import Record, read_archive, write_archive
from asr.system.codec import CODEC
from asr.system.model_file import load_system, save_system
from asr.system.options import Step
from asr.system.registry import stage_class, stage_names


def test_every_attribute_has_a_name_in_the_file():
    for form in CODEC.values():
        if isinstance(form, Record):
            assert set(form.attributes.values()) == {field.name for field in fields(form.cls)}


def test_a_renamed_class_and_attribute_read_an_older_file(tmp_path):
    @dataclass
    class Before:
        old: int

    @dataclass
    class After:
        new: int

    write_archive(tmp_path / "a", Before(3), {"Thing": Record(Before, "old")})
    assert read_archive(tmp_path / "a", {"Thing": Record(After, "old=new")}) == After(3)


@pytest.mark.parametrize("name", sorted(set(stage_names("adapt")) - {"map", "stochastic_matching", "tandem"}))
def test_an_adapters_arrays_are_checked_on_loading(demo_run, demo_data, tmp_path, name):
    stage, system, path = stage_class("adapt", name)(), demo_run.system, tmp_path / "model.asr"
    params = {key: array for key, array in stage.fit(system, demo_data).items() if key[0] != "_"}

    def loads(changed):
        save_system(replace(system, adapters=(Step(stage, changed),)), path)
        try:
            return bool(load_system(path))
        except asr.AsrError as error:
            assert "model.asr: " in str(error)
            return False

    assert params and loads(params)
    for key, array in params.items():
        wrong = [array[None], array.astype("U3"), np.ones((2,) * array.ndim, array.dtype)[..., :1] * 10**6]
        assert not any(loads(params | {key: other}) for other in wrong[: 2 if key == "borders" else 3]), key
        assert not loads({k: v for k, v in params.items() if k != key} | {"other": array}), key
