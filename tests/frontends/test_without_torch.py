import subprocess
import sys

HIDDEN = """
import sys
sys.modules["torch"] = None
from asr.cli.main import main
main()
"""


def test_the_accurate_recipe_gives_the_install_line():
    command = [sys.executable, "-c", HIDDEN, "check", "accurate", "--set", "corpus.name=demo"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode and "pip install 'gmm-asr[pretrained]'" in done.stderr
    assert "Traceback" not in done.stderr
