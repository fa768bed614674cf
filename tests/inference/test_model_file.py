import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import asr
from asr.corpus.write import kaldi_table
from asr.system import model_file as files
from asr.system.model_file import VERSION

PLUGIN = """
import asr

class Halve(asr.FrameStage):
    name = "halve_for_the_test"

    def apply(self, frames, info, params):
        return frames / 2
"""


def members(path):
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def zipped(path, contents, reseal=False):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=0) as file:
        for name, content in contents.items():
            if not (reseal and name == "checksum.txt"):
                file.writestr(name, content)
        if reseal:
            file.writestr("checksum.txt", files._checksum(file))
    return path


def changed(content, change):
    np.save(out := io.BytesIO(), change(np.load(io.BytesIO(content))))
    return out.getvalue()


def test_a_recipe_of_many_stages_is_reproduced_in_a_new_process(cli, small_config, demo_test, tmp_path):
    (plugin := tmp_path / "mine.py").write_text(PLUGIN)
    quick = {"iterations": 2, "alignments": 1}
    recipe = {
        "plugins": [str(plugin)],
        "corpus": {"name": "demo", "train": str(demo_test.parent / "dev")},
        "frontend": ["plp", "spectral_subtraction", "halve_for_the_test", "heq", "deltas"],
        "train": [{name: quick} for name in ("monophone", "triphone", "lda", "mllt", "sat")],
        "adapt": ["fmllr"],
    }
    result = asr.run(small_config | recipe, jobs=1)
    asr.Model(result.system).save(path := tmp_path / "model.asr")
    assert "--plugin FILE" in cli("transcribe", path, demo_test).stderr
    done = cli("transcribe", path, demo_test, "--plugin", plugin)
    assert done.stdout == kaldi_table(result.sets["test"].hypotheses)


def test_truncated_and_flipped_files_are_refused(model_file, tmp_path):
    whole, path, rng = model_file.read_bytes(), tmp_path / "bad.asr", np.random.default_rng(0)
    flips = [
        whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in rng.integers(99, len(whole) // 2, 20)
    ]
    for content in [b"", b"text", *(whole[:at] for at in rng.integers(0, len(whole), 10)), *flips]:
        path.write_bytes(content)
        with pytest.raises(asr.AsrError, match=r"bad\.asr: "):
            asr.load(path)


def test_zipping_again_hides_no_change(model_file, tmp_path):
    contents, path = members(model_file), tmp_path / "bad.asr"
    asr.load(zipped(path, contents))
    edits = [
        {name: changed(contents[name], lambda a: a.ravel()[1:])} for name in contents if name.endswith(".npy")
    ]
    edits.append({"contents.json": contents["contents.json"].replace(b'"num_ceps": 13', b'"num_ceps": 12')})
    for edit in edits:
        with pytest.raises(asr.AsrError, match="altered"):
            asr.load(zipped(path, contents | edit))


def test_a_newer_format_is_refused(model_file, tmp_path):
    contents = members(model_file)
    contents["contents.json"] = json.dumps(json.loads(contents["contents.json"]) | {"version": VERSION + 1})
    with pytest.raises(asr.AsrError, match=f"newer than {VERSION}; upgrade"):
        asr.load(zipped(tmp_path / "new.asr", contents))


CHANGES = {
    "shorter": lambda a: np.atleast_1d(a)[:-1],
    "narrower": lambda a: np.atleast_1d(a)[..., 1:],
    "deeper": lambda a: a[None],
    "complex": lambda a: a.astype(complex),
    "text": lambda a: a.astype("U3"),
    "out of range": lambda a: np.full_like(a, 2**30 if a.dtype.kind == "i" else np.nan),
}


@pytest.mark.parametrize("change", CHANGES)
def test_even_a_renewed_checksum_lets_no_unsound_array_through(model, spoken, tmp_path, change):
    files.save_system(model.system, path := tmp_path / "forged.asr")
    contents, accepted = members(path), []
    for name in (name for name in contents if name.endswith(".npy")):
        try:
            loaded = asr.load(zipped(path, contents | {name: changed(contents[name], CHANGES[change])}, True))
        except asr.AsrError as error:
            assert "forged.asr: " in str(error)
        else:
            accepted.append(loaded.transcribe(spoken[0].samples, loaded.rate, confidence=False))
    assert len(accepted) <= 2


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_model_of_every_format_version_still_opens(version):
    model = asr.load(Path(__file__).parent / f"version{version}.asr")
    assert model.system.frontend.steps[0].stage.skip_repeats == (version > 1)
