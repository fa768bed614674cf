"""`python -m asr`."""

from asr.cli.main import main

main()
