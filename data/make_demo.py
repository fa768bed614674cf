"""Synthesise the demo corpus: `python data/make_demo.py [FOLDER]`. Needs espeak-ng and flite."""

import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr

from asr.arrays import Array, offsets_of

SEED = 1
RATE = 16000
SECONDS_PER_VOICE = 23.5

LEXICON = """
zero Z IH R OW, one W AH N, two T UW, three TH R IY, four F AO R, five F AY V, six S IH K S,
seven S EH V AH N, eight EY T, nine N AY N, oh OW, thirteen TH ER T IY N, thirty TH ER T IY,
fifteen F IH F T IY N, fifty F IH F T IY, sixteen S IH K S T IY N, sixty S IH K S T IY,
b B IY, c S IY, d D IY, e IY, g JH IY, p P IY, t T IY, v V IY, z Z IY, z Z EH D, j JH EY, k K EY,
f EH F, s EH S, m EH M, n EH N, x EH K S, go G OW, no N OW, yes Y EH S, stop S T AA P,
start S T AA R T, left L EH F T, right R AY T, light L AY T, line L AY N, up AH P, down D AW N,
back B AE K, next N EH K S T, text T EH K S T, open OW P AH N, enter EH N T ER, delete D IH L IY T
"""
ENTRIES = sorted(entry.strip() for entry in LEXICON.split(","))
WORDS = sorted({entry.split()[0] for entry in ENTRIES})

# No flite speaker and no espeak-ng variant is in more than one set.
FLITE = {"train": "slt slt slt slt rms rms rms rms", "dev": "kal16", "test": "awb awb"}
ESPEAK = {
    "train": "m1 m2 m3 m4 m5 f1 f2 f3 klatt klatt2 Andy Annie Denis Gene Lee adam aunty belinda david "
    "linda max steph",
    "dev": "m6 f4 Michael anika klatt4",
    "test": "m7 f5 klatt3 paul Mike benjamin quincy",
}
ACCENTS = ["en-us", "en-gb-x-rp", "en-us-nyc", "en-gb-scotland", "en-us", "en-029", "en-gb-x-gbclan"]


@dataclass(frozen=True)
class Voice:
    engine: str
    name: str
    pitch: int
    """On espeak-ng's scale of 0 to 99."""
    speed: float
    scale: float
    """Of every frequency, as from a shorter or longer vocal tract."""
    channel_db: Array
    """Gains at evenly spaced frequencies."""
    snr_db: float


def draw_voices(role: str, rng: np.random.Generator) -> list[Voice]:
    names = [("flite", name) for name in FLITE[role].split()]
    for i, variant in enumerate(ESPEAK[role].split()):
        names.append(("espeak-ng", f"{ACCENTS[i % len(ACCENTS)]}+{variant}"))
    scales = rng.permutation(np.geomspace(0.88, 1.14, len(names)))
    return [
        Voice(
            engine,
            name,
            pitch=int(rng.integers(30, 70)),
            speed=rng.uniform(0.85, 1.15),
            scale=scale,
            channel_db=rng.uniform(-5, 5) * np.linspace(-1, 1, 8) + rng.normal(0, 2, 8),
            snr_db=rng.uniform(22, 35),
        )
        for (engine, name), scale in zip(names, scales, strict=True)
    ]


def speak(voice: Voice, words: list[str], rng: np.random.Generator) -> Array:
    """The words, now and then with a pause, at unit power and trimmed of silence."""
    text = " ".join(word + "," * (rng.random() < 0.1) for word in words)
    speed = voice.speed * rng.uniform(0.92, 1.08) / voice.scale
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/speech.wav"
        if voice.engine == "flite":
            options = ["-voice", voice.name, "--setf", f"duration_stretch={1 / speed}", "-o", path, "-t"]
        else:
            options = ["-v", voice.name, "-p", str(voice.pitch), "-s", str(round(165 * speed)), "-w", path]
        subprocess.run([voice.engine, *options, text], check=True)
        samples, rate = soundfile.read(path)
    samples = soxr.resample(samples, rate * voice.scale, RATE)
    loud = np.flatnonzero(np.abs(samples) > 0.005 * np.abs(samples).max())
    samples = samples[loud[0] : loud[-1] + 1]
    return samples / samples.std()


def filtered(samples: Array, gains_db: Array) -> Array:
    """The samples through a zero-phase filter, at their former power."""
    size = 1 << len(samples).bit_length()
    curve = np.interp(np.linspace(0, 1, size // 2 + 1), np.linspace(0, 1, len(gains_db)), gains_db)
    result = np.fft.irfft(np.fft.rfft(samples, size) * 10 ** (curve / 20))[: len(samples)]
    return result * samples.std() / result.std()


def record(voice: Voice, rng: np.random.Generator) -> tuple[Array, list[tuple[float, float, list[str]]]]:
    """One voice's recording, and the start, end and words of each utterance in it."""
    spoken: list[tuple[Array, list[str]]] = []
    while sum(len(piece) for piece, _ in spoken) < SECONDS_PER_VOICE * RATE:
        words = rng.choice(WORDS, rng.integers(3, 9)).tolist()
        speech = speak(voice, words, rng) * 10 ** (rng.uniform(-2, 2) / 20)
        before, after = rng.integers(RATE // 10, RATE // 5, 2)
        after += -(before + len(speech) + after) % (RATE // 100)  # so that two decimals state times exactly
        spoken.append((np.pad(speech, (before, after)), words))
    # The longest goes last, as libsndfile seeks inexactly within the last page of a Vorbis file.
    spoken.append(spoken.pop(int(np.argmax([len(piece) for piece, _ in spoken]))))
    times = offsets_of([len(piece) for piece, _ in spoken]) / RATE
    utterances = [(times[i], times[i + 1], words) for i, (_, words) in enumerate(spoken)]
    speech = filtered(np.concatenate([piece for piece, _ in spoken]), voice.channel_db)
    noise = filtered(rng.normal(size=len(speech)), np.linspace(0, -rng.uniform(5, 20), 2))
    mixed = speech + noise * 10 ** (-voice.snr_db / 20)
    return mixed * rng.uniform(0.3, 0.8) / np.abs(mixed).max(), utterances


def write_lines(path: Path, lines: list[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def write_set(root: Path, role: str, rng: np.random.Generator) -> None:
    tables: dict[str, list[str]] = {"wav.scp": [], "segments": [], "text": [], "utt2spk": []}
    for number, voice in enumerate(draw_voices(role, rng), 1):
        speaker = f"{role}{number:02}"
        samples, utterances = record(voice, rng)
        soundfile.write(root / f"audio/{speaker}.ogg", samples, RATE, "VORBIS", compression_level=1.0)
        tables["wav.scp"].append(f"{speaker} audio/{speaker}.ogg")
        for index, (start, end, words) in enumerate(utterances, 1):
            key = f"{speaker}-{index:02}"
            tables["segments"].append(f"{key} {speaker} {start:.2f} {end:.2f}")
            tables["text"].append(f"{key} {' '.join(words)}")
            tables["utt2spk"].append(f"{key} {speaker}")
    for name, lines in tables.items():
        write_lines(root / role / name, lines)


def main(root: Path) -> None:
    (root / "audio").mkdir(parents=True, exist_ok=True)
    write_lines(root / "lexicon.txt", ENTRIES)
    for role, rng in zip(FLITE, np.random.default_rng(SEED).spawn(len(FLITE)), strict=True):
        write_set(root, role, rng)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent / "demo")
