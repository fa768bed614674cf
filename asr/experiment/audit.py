"""What a user should know about inputs that can be run as they are."""

from asr.corpus.quality import quality_warnings
from asr.corpus.survey import narrow_band
from asr.errors import AsrError, some
from asr.experiment.description import Description
from asr.experiment.inputs import Inputs, SpeechSet
from asr.experiment.lexicons import lexicon_warnings
from asr.search.size import refuse_too_large
from asr.text import fold


def audit(inputs: Inputs) -> list[str]:
    """Warnings. Raises AsrError if the lexicon plainly suits neither corpus nor LM, or the LM is too big."""
    warnings, train = [], inputs.train.utterances
    sets = inputs.sets
    lm, description = inputs.language.given and inputs.language.given.searched, Description(inputs)
    known = {fold(word) for word in lm.words} if lm else set()
    if lm is None or inputs.language.config.adds_train:
        known |= {fold(word) for u in train for word in u.words or ()}
    if lm:
        refuse_too_large(lm, inputs.lexicon)
    if not any(u.words for u in train):
        raise AsrError("the training transcripts are all empty; check the text of the training set")
    for name, speech in sets.items():
        is_train, transcripts = speech is inputs.train, [u.words or () for u in speech.utterances]
        if speech.unusable:
            fate = "are left out" if is_train else "count as deletions"
            reasons = some(f"{skipped.id} ({skipped.reason})" for _, skipped in speech.unusable)
            warnings.append(
                f"{name}: {len(speech.unusable)} utterances have no usable audio and {fate}: {reasons}"
            )
        warnings += [f"{name}: {found}" for found in _transcript_warnings(speech)]
        warnings += [
            f"{name}: {found}" for found in quality_warnings(speech.utterances, inputs.rate, most=3000)
        ]
        if narrow := narrow_band(speech.utterances, inputs.rate):
            warnings.append(
                f"{name}: {len(narrow)} utterances, such as {narrow[0].id}, are narrow-band"
                f" ({narrow[0].rate} Hz) for a {inputs.rate} Hz model, which costs accuracy;"
                f" `sample_rate: {narrow[0].rate}` suits them"
            )
        if is_train:
            continue
        unknown = sorted({word for words in transcripts for word in words if fold(word) not in known})
        if unknown and inputs.language.text.unit == "word" and not description.is_open:
            warnings.append(f"{name}: {len(unknown)} words are not in the language model: {some(unknown)}")
        if speech is not inputs.dev and (tuned := inputs.shared_with_dev(speech)):
            warnings.append(
                f"{name}: the audio of {some(tuned)} is also in the dev set, so tuning flatters the WER"
            )
    if inputs.lexicon:
        texts = {name: [u.words or () for u in speech.utterances] for name, speech in sets.items()}
        warnings += lexicon_warnings(inputs.lexicon, inputs.guesses, texts, lm)
    return warnings + description.warnings()


def _transcript_warnings(speech: SpeechSet) -> list[str]:
    faults = {
        "have no transcript and are left out": [u.id for u in speech.untranscribed if u.words is None],
        "have an empty transcript and are left out": [u.id for u in speech.untranscribed if u.words == ()],
        "have an empty transcript, so each word heard in them is an error": [
            u.id for u in speech.utterances if not (u.words or u.phones)
        ],
    }
    return [f"{len(ids)} utterances {fault}: {some(ids)}" for fault, ids in faults.items() if ids]
