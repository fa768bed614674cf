"""`asr check`."""

from asr.cli.options import AllowCommands, ConfigName, Sets


def check(config: ConfigName, sets: Sets = None, allow_commands: AllowCommands = False) -> None:
    """Validate a config with its corpus, lexicon and language model, and list every problem."""
    from asr import api

    resolved, inputs, warnings = api.check(config, sets or (), allow_commands=allow_commands)
    for name, speech in [("train", inputs.train), ("dev", inputs.dev), *inputs.tests.items()]:
        if speech:
            utterances = speech.utterances
            speakers = {u.speaker for u in utterances} - {None}
            minutes = sum(u.seconds for u in utterances) / 60
            sizes = f"{len(utterances)} utterances, {len(speakers)} named speakers, {minutes:.1f} minutes"
            copies = ", ".join(stage.name for stage in speech.config.augment)
            print(f"{name}: {sizes}" + f"; copies by {copies}" * bool(copies))
            for line in speech.text_changes.lines():
                print(f"  {line}")
    for slot, stages in {
        "frontend": resolved.frontend,
        "training": resolved.train,
        "adapt": resolved.adapters,
    }.items():
        print(f"{slot}: {', '.join(stage.name for stage in stages) or 'none'}")
    print(f"lexicon: {inputs.lexicon_path or 'graphemes'}")
    language = inputs.language
    estimated = "estimated from the training transcripts" + f" and {language.path}" * bool(language.path)
    print(f"lm: {language.path if language.fixed else estimated}")
    print(*(f"warning: {warning}" for warning in warnings), "The config can be run.", sep="\n")
