"""`python -m asr`."""

import sys
from pathlib import Path

# Python puts the working folder first on the path, where a user's compensation.py would hide our package.
if Path(sys.path[0]) == Path.cwd() != Path(__file__).parents[1]:
    del sys.path[0]

from asr.cli.main import main

main()
