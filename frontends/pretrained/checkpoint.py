"""An encoder's files, in a folder or on the Hugging Face Hub, and what they say without being run."""

import json
import math
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from asr.errors import AsrError
from asr.runtime.digest import digest, file_digest

FAMILIES = ("whisper", "wav2vec2", "hubert", "wavlm")
WEIGHTS, INDEX = "model.safetensors", "model.safetensors.index.json"
_CONVERT = (
    "other formats can run code, so if you trust it, load it in transformers, call save_pretrained(FOLDER),"
    " and give that folder"
)


@dataclass(frozen=True)
class Checkpoint:
    model: str
    """A folder's absolute path, or a name on the Hub."""
    revision: str | None = None

    def file(self, name: str) -> Path | None:
        """Downloaded if need be. None if the model has no such file."""
        if not Path(self.model).is_absolute():
            return self._from_hub(name)
        if not Path(self.model).is_dir():
            raise self.error("there is no such folder; put the encoder's files there")
        return path if (path := Path(self.model, name)).is_file() else None

    def _from_hub(self, name: str) -> Path | None:
        import huggingface_hub as hub

        try:
            # What is on this machine is used as it is, so that no run depends on the network or on an update.
            if (known := hub.try_to_load_from_cache(self.model, name, revision=self.revision)) is not None:
                return Path(known) if isinstance(known, str) else None
            return Path(hub.hf_hub_download(self.model, name, revision=self.revision))
        except hub.errors.RemoteEntryNotFoundError:
            return None
        except Exception as error:  # each HTTP library has its own
            raise self.error(
                f"it is not a folder, and the Hugging Face Hub did not give its {name}"
                f" ({type(error).__name__}); check the name and the network, or give a folder"
            ) from None

    def error(self, problem: str) -> AsrError:
        return AsrError(f"pretrained: '{self.model}': {problem}")

    def _json(self, name: str) -> dict[str, Any]:
        if (path := self.file(name)) is None:
            return {}
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise self.error(f"its {name} is damaged; fetch or save it again") from None

    @cached_property
    def config(self) -> dict[str, Any]:
        if not (config := self._json("config.json")):
            raise self.error("it has no config.json; give a folder that save_pretrained() wrote")
        if (family := config.get("model_type")) not in FAMILIES:
            raise self.error(f"its type is {family}; give a Whisper, wav2vec 2.0, HuBERT or WavLM model")
        return config

    @cached_property
    def preprocessor(self) -> dict[str, Any]:
        return self._json("preprocessor_config.json")

    @property
    def whisper(self) -> bool:
        return self.config["model_type"] == "whisper"

    @property
    def depth(self) -> int:
        return self.config["encoder_layers" if self.whisper else "num_hidden_layers"]

    @property
    def width(self) -> int:
        return self.config["d_model" if self.whisper else "hidden_size"]

    @property
    def rate(self) -> int:
        return self.preprocessor.get("sampling_rate", 16000)

    @property
    def hop(self) -> int:
        """Samples from one frame to the next."""
        if self.whisper:
            return 2 * self.preprocessor.get("hop_length", 160)
        return math.prod(self.config["conv_stride"])

    @property
    def span(self) -> int:
        """Samples in the window of frame 0 that lie inside the audio, if it starts there; else 0."""
        if self.whisper:
            return 0
        strides = self.config["conv_stride"]
        return 1 + sum((k - 1) * math.prod(strides[:i]) for i, k in enumerate(self.config["conv_kernel"]))

    def weight_files(self) -> list[Path]:
        if whole := self.file(WEIGHTS):
            return [whole]
        parts = [self.file(name) for name in sorted(set(self._json(INDEX).get("weight_map", {}).values()))]
        if not parts or None in parts:
            raise self.error(f"it has no complete {WEIGHTS}; {_CONVERT}")
        return [part for part in parts if part]

    def weights_digest(self) -> str:
        return digest([_digest_once(path, _stamp(path)) for path in self.weight_files()])


def checkpoint(model: str, revision: str | None) -> Checkpoint:
    """One object for as long as a folder's settings stay as they are."""
    folder = Path(model)
    return _checkpoint(
        model, revision, tuple(map(_stamp, folder.glob("*config.json") if folder.is_absolute() else ()))
    )


@cache
def _checkpoint(model: str, revision: str | None, stamps: object) -> Checkpoint:
    if not all(map(find_spec, ("torch", "transformers"))):
        raise AsrError(
            "the stage 'pretrained' needs torch and transformers; run: pip install 'gmm-asr[pretrained]'"
        )
    return Checkpoint(model, revision)


def _stamp(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_size, stat.st_mtime_ns


@cache
def _digest_once(path: Path, stamp: tuple[int, int]) -> str:
    return file_digest(path)
