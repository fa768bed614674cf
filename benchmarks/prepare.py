#!/usr/bin/env python3
"""Write the benchmark tasks as Kaldi data directories of 16-bit WAV files.

usage: ASR_DATA=CORPORA prepare.py OUT [an4] [an4_noisy] [speechocean762] [mboshi] [russian]  (default: all)

Each task gets one data directory a set, so that any recogniser can be run on exactly the same samples,
and a config, task.yaml. The English ones also get lexicon.txt, lm.arpa and held_out.yaml, a config that
tests on a sixth of the training speakers, for choosing defaults. The others have no lexicon and no language
model; their `_raw` sets have the text as it was typed. russian needs Debian's package festvox-ru.
"""

import os
import re
import shutil
import sys
import zlib
from pathlib import Path

import numpy as np
import soundfile as sf
from scipy.signal import butter, sosfilt

CORPORA = Path(os.environ.get("ASR_DATA", "")).resolve()
RUSSIAN = Path("/usr/share/festival/voices/russian/msu_ru_nsh_clunits")
RATE = 16000
SEEN, UNSEEN, SNRS = ("cafe", "city", "rain"), ("boat", "train", "wind"), (20, 15, 10, 5, 0)
BAND = butter(4, (300, 3400), "bandpass", fs=RATE, output="sos")
TESTS = {"an4": "test", "an4_noisy": "{seen: test_seen, unseen: test_unseen}", "speechocean762": "dev"}

Row = tuple[str, str, Path, str]  # utterance, speaker, audio, words


def write_set(folder: Path, rows: list[Row]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, column in (("utt2spk", 1), ("wav.scp", 2), ("text", 3)):
        (folder / name).write_text("".join(f"{r[0]} {r[column]}\n" for r in sorted(rows)), "utf-8")


def write_configs(out: Path, tests: str) -> None:
    language = "lexicon: lexicon.txt\nlm: lm.arpa\n"
    (out / "task.yaml").write_text(f"corpus: {{train: train, test: {tests}}}\n{language}")
    (out / "held_out.yaml").write_text(f"corpus: {{train: train_rest, test: train_held_out}}\n{language}")
    columns = [(out / "train" / name).read_text().splitlines() for name in ("utt2spk", "wav.scp", "text")]
    rows = [
        (lines[0].split()[0], *(line.split(" ", 1)[1] for line in lines))
        for lines in zip(*columns, strict=True)
    ]
    held = sorted({row[1] for row in rows})[2::6]
    write_set(out / "train_held_out", [row for row in rows if row[1] in held])
    write_set(out / "train_rest", [row for row in rows if row[1] not in held])


def write_wav(path: Path, samples: np.ndarray) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    sf.write(path, samples / max(1.0, np.abs(samples).max() / 0.999), RATE, "PCM_16")
    return path


def an4_rows(part: str) -> list[Row]:
    etc = CORPORA / "an4/etc"
    files = (etc / f"an4_{part}.fileids").read_text().split()
    lines = (etc / f"an4_{part}.transcription").read_text().splitlines()
    rows = []
    for file, line in zip(files, lines, strict=True):
        _, speaker, name = file.split("/")
        words = " ".join(re.sub(r"</?s>|\(.*\)", "", line).split())
        rows.append((f"{speaker}-{name}", speaker, CORPORA / f"an4/wav/{file}.wav", words))
    return rows


def an4_language(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    entries = (CORPORA / "an4/etc/an4.dic").read_text()
    (out / "lexicon.txt").write_text(re.sub(r"(\(\d+\))? +", " ", entries))
    shutil.copyfile(CORPORA / "an4/etc/an4.lm", out / "lm.arpa")


def add_noise(speech: np.ndarray, noise: np.ndarray, snr: float, key: str) -> np.ndarray:
    """Mix at an SNR measured over the whole utterance in the 300-3400 Hz band."""
    start = zlib.crc32(key.encode()) % len(noise)
    noise = np.take(noise, np.arange(start, start + len(speech)), mode="wrap")
    speech_power, noise_power = (np.mean(sosfilt(BAND, x) ** 2) for x in (speech, noise))
    return speech + noise * np.sqrt(speech_power / noise_power / 10 ** (snr / 10))


def noisy_row(row: Row, noise: np.ndarray, snr: float, condition: str, folder: Path) -> Row:
    utterance, speaker, audio, words = row
    name = f"{condition}-{utterance}"
    mixed = add_noise(sf.read(audio)[0], noise, snr, name)
    return name, f"{condition}-{speaker}", write_wav(folder / f"{name}.wav", mixed), words


def an4(out: Path) -> None:
    an4_language(out)
    for part in ("train", "test"):
        write_set(out / part, an4_rows(part))


def an4_noisy(out: Path) -> None:
    """Training uses the first half of each seen noise; tests use second halves."""
    an4_language(out)
    halves = {n: np.array_split(sf.read(CORPORA / f"noise/{n}.flac")[0], 2) for n in SEEN + UNSEEN}
    train, test = an4_rows("train"), an4_rows("test")
    write_set(out / "train", train)
    speakers = sorted({row[1] for row in train})
    conditions = [(noise, snr) for noise in SEEN for snr in SNRS[:4]]
    multi = []
    for row in train:
        for copy in range(3):
            noise, snr = conditions[(speakers.index(row[1]) + 5 * copy) % len(conditions)]
            multi.append(noisy_row(row, halves[noise][0], snr, f"{noise}{snr:02}", out / "audio"))
    write_set(out / "train_multi", train + multi)
    for name, noises in (("test_seen", SEEN), ("test_unseen", UNSEEN)):
        grid = [(noise, snr, row) for noise in noises for snr in SNRS for row in test]
        write_set(
            out / name, [noisy_row(r, halves[n][1], s, f"{n}{s:02}", out / "audio") for n, s, r in grid]
        )


def decode_set(root: Path, part: str, out: Path) -> None:
    """Copy a Kaldi data directory whose audio is relative to root, decoding it to WAV."""
    speaker, audio, text = (
        dict(line.split(None, 1) for line in (root / part / name).read_text("utf-8").splitlines())
        for name in ("utt2spk", "wav.scp", "text")
    )
    wav = {u: write_wav(out / f"audio/{u}.wav", sf.read(root / audio[u])[0]) for u in text}
    write_set(out / part, [(f"{speaker[u]}-{u}", speaker[u], wav[u], text[u]) for u in text])


def speechocean762(out: Path) -> None:
    root = CORPORA / "speechocean762"
    for part in ("train", "dev"):
        decode_set(root, part, out)
    entries = {" ".join(re.sub(r"\d\b", "", line).split()) for line in (root / "lexicon.txt").open()}
    (out / "lexicon.txt").write_text("".join(f"{entry}\n" for entry in sorted(entries)))
    shutil.copyfile(root / "prompts.arpa", out / "lm.arpa")


def mboshi(out: Path) -> None:
    for part in ("train", "train_1h", "dev"):
        decode_set(CORPORA / "mboshi", part, out)
        shutil.copytree(out / part, out / f"{part}_raw", dirs_exist_ok=True)
        typed = (CORPORA / f"mboshi/{part}/text.raw").read_text("utf-8").splitlines()
        lines = (f"{line.split('-')[0]}-{line}\n" for line in typed)  # ids start with their speaker
        (out / f"{part}_raw/text").write_text("".join(lines), "utf-8")
    (out / "task.yaml").write_text("corpus: {train: train_1h, test: dev}\n")


def russian(out: Path) -> None:
    """Every sixth sentence is dev. The `_stressed` sets are the `_raw` ones with their + stress marks."""
    if not RUSSIAN.is_dir():
        sys.exit(f"{RUSSIAN} is missing; install festvox-ru, or name the other tasks")
    prompts = re.findall(r'\( (\S+) "(.*)" \)', (RUSSIAN / "etc/txt.done.data").read_text("utf-8"))
    rows = [(name, "nsh", RUSSIAN / f"wav/{name}.wav", text) for name, text in prompts]
    for part, stressed in (("train", [row for n, row in enumerate(rows) if n % 6]), ("dev", rows[::6])):
        raw = [(*row[:3], row[3].replace("+", "")) for row in stressed]
        clean = [(*row[:3], " ".join(re.findall(r"\w+(?:-\w+)*", row[3].lower()))) for row in raw]
        for name, chosen in ((f"{part}_stressed", stressed), (f"{part}_raw", raw), (part, clean)):
            write_set(out / name, chosen)
    (out / "task.yaml").write_text("corpus: {train: train, test: dev}\n")


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (an4, an4_noisy, speechocean762, mboshi, russian)}
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(tasks):
        sys.exit(__doc__)
    for task_name in sys.argv[2:] or tasks:
        folder = Path(sys.argv[1]).resolve() / task_name
        tasks[task_name](folder)
        if task_name in TESTS:
            write_configs(folder, TESTS[task_name])
