"""The `pretrained` stage, on tiny random encoders of each family and on whisper-tiny."""

import shutil
import zipfile
from itertools import pairwise

import numpy as np
import pytest
import soxr
from numpy.testing import assert_allclose, assert_array_equal

import asr
from asr.config.layers import BUNDLED
from asr.config.schema import load_config
from asr.runtime.pool import Threads
from asr.system.frontend import Frontend
from frontends.pretrained.stage import Pretrained, windows

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

WAVE = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 48}
WAVE |= {"conv_dim": [8] * 7, "num_conv_pos_embeddings": 16, "num_conv_pos_embedding_groups": 2}
WHISPER = {"d_model": 32, "encoder_layers": 3, "decoder_layers": 1, "max_source_positions": 100}
WHISPER |= {f"{half}_attention_heads": 2 for half in ("encoder", "decoder")}
WHISPER |= {f"{half}_ffn_dim": 48 for half in ("encoder", "decoder")}
FAMILIES = {
    "whisper": ("WhisperForConditionalGeneration", WHISPER),
    "wav2vec2": ("Wav2Vec2ForCTC", WAVE),
    "wav2vec2-large": ("Wav2Vec2Model", WAVE | {"do_stable_layer_norm": True, "feat_extract_norm": "layer"}),
    "hubert": ("HubertModel", WAVE),
    "wavlm": ("WavLMModel", WAVE),
}


def saved(family, folder, seed=0, **options):
    name, sizes = FAMILIES[family]
    cls = getattr(transformers, name)
    torch.manual_seed(seed)
    model = cls(cls.config_class(**sizes)).eval()
    model.save_pretrained(folder, **options)
    return model.base_model


def sound(count):
    return np.random.default_rng(count).normal(0, 0.1, count).astype(np.float32)


def head(model, rate=16000, **options):
    return Frontend.head_of([Pretrained(model=model, **{"precision": "float32"} | options)], rate)


def standard(state):
    return torch.nn.functional.layer_norm(state[0], state.shape[-1:]).detach().numpy()


def whisper_states(encoder, samples):
    mel = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16000, max_length=len(samples))
    return encoder(torch.tensor(np.array(mel.input_features)), output_hidden_states=True).hidden_states


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    saved("whisper", folder := tmp_path_factory.mktemp("whisper"))
    return folder


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_gives_the_layers_of_its_whole_model(family, tmp_path):
    model, samples = saved(family, tmp_path), sound(32000)
    if family == "whisper":
        states = whisper_states(model.encoder, samples)
    else:
        inputs = transformers.Wav2Vec2FeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt")
        states = model(inputs.input_values, output_hidden_states=True).hidden_states
    expected = [standard(states[layer]) for layer in (2, 0)]
    assert_allclose(head(tmp_path, layer=(2, 0)).extract(samples), np.hstack(expected), atol=1e-4)
    assert_allclose(head(tmp_path, layer=(2, 0), mix="mean").extract(samples), sum(expected) / 2, atol=1e-4)
    frontend = head(tmp_path, layer=0)
    assert_allclose(frontend.extract(samples), expected[1], atol=1e-4)
    sizes = [len(frontend.extract(sound(count))) for count in (0, 1, 400, 100_001)]
    assert sizes == ([0, 1, 2, 313] if family == "whisper" else [0, 0, 1, 312])
    assert frontend.clock == (0 if family == "whisper" else 0.0125, 0.02)


def test_whisper_tiny_from_the_hub():
    try:
        frontend = head("openai/whisper-tiny", layer=2, window_seconds=30)
    except asr.AsrError as error:
        pytest.skip(str(error))
    encoder, samples = (
        transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder,
        sound(480_000),
    )
    with torch.inference_mode():
        assert_allclose(frontend.extract(samples), standard(whisper_states(encoder, samples)[2]), atol=2e-3)
    exact, halved = (
        head("openai/whisper-tiny", precision=precision).extract(samples[:20000])
        for precision in ("float32", "bfloat16")
    )
    assert 0 < np.std(exact - halved) < 0.05


@pytest.mark.parametrize(("count", "longest"), [(1, 50), (50, 50), (51, 50), (180_000, 500), (801, 500)])
def test_windows_keep_every_frame_once_and_away_from_inner_edges(count, longest):
    found = list(windows(count, longest))
    assert found[0][2].start == 0 and found[-1][2].stop == count
    assert all(0 < stop - start <= longest for start, stop, _ in found)
    for (_, stop, kept), (start, _, following) in pairwise(found):
        assert kept.stop == following.start == stop - longest // 10 == start + longest // 10


def test_long_audio_is_the_middles_of_its_windows(whisper):
    frontend, samples = head(whisper, window_seconds=1), sound(120 * 320)
    assert_array_equal(frontend.extract(samples)[40:80], frontend.extract(samples[35 * 320 : 85 * 320])[5:45])


@pytest.mark.parametrize("family", ["whisper", "wavlm"])
def test_frames_do_not_depend_on_the_workers_or_the_order(family, tmp_path):
    saved(family, tmp_path)
    frontend, sounds = head(tmp_path, precision="auto"), [sound(3000 + 777 * i) for i in range(8)]
    together = list(Threads(3).map(frontend.extract, sounds[::-1]))[::-1]
    for samples, frames in zip(sounds, together, strict=True):
        assert_array_equal(frontend.extract(samples), frames)


def test_audio_is_resampled_to_the_encoders_rate(whisper):
    samples = sound(8000)
    assert_array_equal(
        head(whisper, 8000).extract(samples), head(whisper).extract(soxr.resample(samples, 1, 2))
    )


def test_weights_in_several_files(whisper, tmp_path):
    saved("whisper", tmp_path, max_shard_size="1MB")
    assert not (tmp_path / "model.safetensors").exists()
    assert_array_equal(head(tmp_path).extract(sound(5000)), head(whisper).extract(sound(5000)))


def test_a_folder_is_counted_from_its_config(whisper, tmp_path):
    shutil.copytree(whisper, tmp_path / "encoder")
    (tmp_path / "a.yaml").write_text("corpus: demo\nfrontend: [mfcc, {pretrained: {model: encoder}}]")
    assert load_config(tmp_path / "a.yaml").frontend[1].model == str(tmp_path.resolve() / "encoder")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.safetensors", None, "no complete model.safetensors"),
        ("model.safetensors", "cut short", "cannot be loaded"),
        ("config.json", None, "no config.json"),
        ("config.json", "{", "config.json is damaged"),
        ("config.json", '{"model_type": "bert"}', "its type is bert"),
    ],
)
def test_a_damaged_folder_is_refused(whisper, tmp_path, name, content, message):
    folder = shutil.copytree(whisper, tmp_path / "encoder")
    (folder / name).write_text(content) if content else (folder / name).unlink()
    with pytest.raises(asr.AsrError, match=message):
        head(folder).extract(sound(5000))


def test_missing_layers_and_weights_are_refused(whisper, tmp_path):
    with pytest.raises(asr.AsrError, match="no layer 4"):
        head(whisper, layer=[1, 4]).extract(sound(5000))
    saved("hubert", tmp_path)
    shutil.copy(whisper / "model.safetensors", tmp_path)
    with pytest.raises(asr.AsrError, match="its weights lack"):
        head(tmp_path).extract(sound(5000))


def test_a_model_file_names_its_encoder_and_refuses_another(whisper, tmp_path):
    folder, quick = shutil.copytree(whisper, tmp_path / "encoder"), {"iterations": 3, "alignments": 2}
    config = {
        "corpus": dict.fromkeys(("train", "test"), BUNDLED / "data/demo/dev"),
        "frontend": ["mfcc", {"pretrained": {"model": folder, "layer": 1}}, "cmn", "deltas"],
        "train": [{"monophone": quick}, {"lda": {"dim": 20, "context": 1, "wide_dim": 8, **quick}}],
        "decode": {"lm_weight": 10, "word_penalty": 0},
    }
    asr.run(config, tmp_path / "out", jobs=1)
    path = tmp_path / "out/model.asr"
    with zipfile.ZipFile(path) as file:
        assert sum(m.file_size for m in file.infolist()) < (folder / "model.safetensors").stat().st_size / 5
    assert asr.load(path).features(sound(16000), 16000).shape == (98, 20)
    with pytest.raises(asr.AsrError, match=r"cannot stream.*pretrained"):
        asr.load(path).stream(16000)
    saved("whisper", folder, seed=1)
    with pytest.raises(asr.AsrError, match="not those that the model was trained with"):
        asr.load(path).features(sound(16000), 16000)
    shutil.rmtree(folder)
    with pytest.raises(asr.AsrError, match="no such folder"):
        asr.load(path)
