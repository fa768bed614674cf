"""Running an encoder as far as a layer, on one window of audio at a time."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn.functional import gelu, layer_norm

from asr.arrays import Array
from frontends.pretrained.checkpoint import Checkpoint

TAIL = 12
"""Frames of silence after a window, since Whisper has only ever heard speech that is followed by padding."""
_loading = threading.Lock()


class Network:
    """The first `depth` layers of an encoder. Several threads may use it at once."""

    def __init__(self, checkpoint: Checkpoint, depth: int, precision: str) -> None:
        self.checkpoint, self.hop = checkpoint, checkpoint.hop
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.dtype = getattr(torch, _fastest(self.device) if precision == "auto" else precision)
        self.module = self.load(depth).eval().to(self.device)

    def load(self, depth: int) -> Any:
        raise NotImplementedError

    def states(self, samples: Array) -> Sequence[torch.Tensor]:
        """(1, T, D) the input of the first layer, and then the output of each."""
        raise NotImplementedError

    def __call__(self, samples: Array, layers: Sequence[int]) -> Array:
        """(T, layers, D), with each frame of each layer scaled to mean 0 and variance 1."""
        if torch.get_num_threads() != 1:  # the workers use the cores, and sums then keep one order
            torch.set_num_threads(1)
        with torch.inference_mode():
            states = self.states(samples)
            chosen = torch.stack([states[layer][0] for layer in layers], dim=1).float()
            return layer_norm(chosen, chosen.shape[-1:]).cpu().numpy()

    def _read(self, **changes: Any) -> Any:
        folder = self.checkpoint.weight_files()[0].parent
        try:
            with _quiet():
                config = transformers.AutoConfig.for_model(**{**self.checkpoint.config, **changes})
                model, report = transformers.AutoModel.from_pretrained(
                    folder,
                    config=config,
                    dtype=self.dtype,
                    use_safetensors=True,
                    trust_remote_code=False,
                    output_loading_info=True,
                )
        except Exception as error:  # safetensors, torch and transformers each have their own
            problem = str(error).partition("\n")[0]
            raise self.checkpoint.error(f"it cannot be loaded ({problem}); fetch or save it again") from None
        unused = ("decoder.", "masked_spec_embed")
        if missing := sorted(key for key in report["missing_keys"] if not key.startswith(unused)):
            raise self.checkpoint.error(f"its weights lack {missing[0]}; fetch or save it again")
        return model


class Whisper(Network):
    """Its own forward pass takes only 30 seconds exactly, so here the table of positions is cut to length."""

    def load(self, depth: int) -> Any:
        sizes = {"feature_size": self.checkpoint.config["num_mel_bins"], "hop_length": self.hop // 2}
        self.mel = transformers.WhisperFeatureExtractor(**sizes, sampling_rate=self.checkpoint.rate)
        return self._read(encoder_layers=depth, decoder_layers=0).encoder

    def states(self, samples: Array) -> Sequence[torch.Tensor]:
        encoder, count = self.module, -(-len(samples) // self.hop)
        length = min(count + TAIL, len(encoder.embed_positions.weight))
        padded = np.pad(samples, (0, length * self.hop - len(samples)))
        mel = self.mel(padded, sampling_rate=self.checkpoint.rate, padding="longest", return_tensors="pt")
        hidden = gelu(encoder.conv2(gelu(encoder.conv1(mel.input_features.to(self.device, self.dtype)))))
        states = [(hidden.transpose(1, 2) + encoder.embed_positions.weight[:length]).contiguous()]
        for layer in encoder.layers:
            states.append(layer(states[-1], None))
        return [state[:, :count] for state in states]


class Wav2Vec2(Network):
    """And HuBERT and WavLM, which have the same parts."""

    def load(self, depth: int) -> Any:
        model, self._seen = self._read(num_hidden_layers=max(depth, 1), add_adapter=False), threading.local()
        model.encoder.layers[0].register_forward_pre_hook(lambda _, inputs: self._keep(inputs))
        for layer in model.encoder.layers:
            layer.register_forward_hook(lambda _, inputs, output: self._keep(output))
        return model

    def _keep(self, values: Any) -> None:
        self._seen.states.append(values[0] if isinstance(values, tuple) else values)

    def states(self, samples: Array) -> Sequence[torch.Tensor]:
        samples = np.pad(samples, (0, max(self.checkpoint.span - len(samples), 0)))
        if self.checkpoint.preprocessor.get("do_normalize", True):
            samples = (samples - samples.mean()) / np.sqrt(samples.var() + np.float32(1e-7))
        self._seen.states = []
        self.module(torch.from_numpy(samples)[None].to(self.device, self.dtype))
        return vars(self._seen).pop("states")


def network(checkpoint: Checkpoint, weights: str, depth: int, precision: str) -> Network:
    """Loaded once in a process. `weights` is their digest, so that new ones are loaded afresh."""
    with _loading:
        return _network(checkpoint, weights, depth, precision)


@lru_cache(2)
def _network(checkpoint: Checkpoint, weights: str, depth: int, precision: str) -> Network:
    return (Whisper if checkpoint.whisper else Wav2Vec2)(checkpoint, depth, precision)


def _fastest(device: torch.device) -> str:
    """Where a processor has no instructions for bfloat16, it is much slower than float32."""
    native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return "bfloat16" if native else "float32"


@contextmanager
def _quiet() -> Iterator[None]:
    """Leaving out the upper layers would otherwise print a report of every unused weight."""
    logging = transformers.utils.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
