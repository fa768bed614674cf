"""The LibriSpeech layout: SPEAKER/CHAPTER/SPEAKER-CHAPTER.trans.txt beside the chapter's audio."""

from pathlib import Path

from asr.corpus.reading import Reading, locate, words_of
from asr.corpus.utterance import AudioSource, Utterance


def read_librispeech(transcripts: list[Path], reading: Reading) -> list[Utterance]:
    utterances = []
    for path in transcripts:
        for key, (origin, text) in reading.table(path).items():
            audio = AudioSource(locate(key, [path.absolute().parent]))
            utterances.append(Utterance(key, audio, words_of(text), key.partition("-")[0], origin=origin))
    return utterances
