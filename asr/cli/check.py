"""`asr check`."""

from asr.cli.options import AllowCommands, ConfigName, Sets


def check(config: ConfigName, sets: Sets = None, allow_commands: AllowCommands = False) -> None:
    """Describe a config's corpus, lexicon and language model, and list every problem."""
    from asr import api
    from asr.report.description import describe
    from asr.report.streams import describe_streams

    resolved, inputs, warnings = api.check(config, sets or (), allow_commands=allow_commands)
    print(*describe(inputs), sep="\n")
    for slot, stages in {
        "frontend": resolved.frontend,
        "training": resolved.train,
        "adapt": resolved.adapters,
    }.items():
        print(f"{slot}: {', '.join(stage.name for stage in stages) or 'none'}")
    for line in describe_streams(resolved, inputs.rate):
        print(line)
    print(f"lexicon: {inputs.lexicon_path or 'graphemes'}")
    language = inputs.language
    texts = ["the training transcripts"] * (language.given is None or language.config.adds_train)
    files = language.config.text_files or filter(None, [language.path])
    print(f"lm: {'estimated from ' * (not language.fixed)}{' and '.join(map(str, [*texts, *files]))}")
    print(*(f"warning: {warning}" for warning in warnings), "The config can be run.", sep="\n")
