"""`asr check`."""

from asr.cli.options import AllowCommands, ConfigName, Sets


def check(config: ConfigName, sets: Sets = None, allow_commands: AllowCommands = False) -> None:
    """Validate a config with its corpus, lexicon and language model, and list every problem."""
    from asr.experiment import runner

    _, inputs, warnings = runner.check(config, sets or (), allow_commands=allow_commands)
    for name, speech in [("train", inputs.train), ("dev", inputs.dev), *inputs.tests.items()]:
        if speech:
            utterances = speech.utterances
            speakers = {u.speaker for u in utterances} - {None}
            minutes = sum(u.seconds for u in utterances) / 60
            print(
                f"{name}: {len(utterances)} utterances, {len(speakers)} named speakers, {minutes:.1f} minutes"
            )
    print(f"lexicon: {inputs.lexicon_path or 'graphemes'}")
    print(f"lm: {inputs.language.path or 'estimated from the training transcripts'}")
    print(*(f"warning: {warning}" for warning in warnings), "The config can be run.", sep="\n")
