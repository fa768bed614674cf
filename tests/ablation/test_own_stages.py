import importlib
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import asr
from asr.runtime.digest import source_digest
from asr.runtime.plugins import import_plugin
from asr.system.registry import load_plugin

PAGE = (Path(__file__).parents[2] / "docs/own-stages.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL))


def test_the_documented_plug_in(project):
    Path("smooth.py").write_text(EXAMPLES["python"])
    Path("smooth.yaml").write_text(EXAMPLES["yaml"])
    result = asr.ablate("smooth.yaml", None, ["extends=tiny.yaml", "train.monophone.iterations=2"], jobs=1)
    assert [row.variant for row in result.rows] == ["baseline", "smoothed, width=2", "smoothed, width=3"]
    assert len({v.run.system.model.gmm.means.tobytes() for v in result.variants.values()}) == 3


def test_the_documented_entry_point(project, cli):
    Path("site/my_stages").mkdir(parents=True)
    Path("site/my_stages/smooth.py").write_text(EXAMPLES["python"])
    ((group, points),) = tomllib.loads(EXAMPLES["toml"])["project"]["entry-points"].items()
    (info := Path("site/my_stages-1.dist-info")).mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-stages\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[{group}]\nsmooth = {points['smooth']}\n")
    path = os.pathsep.join([str(project / "site"), str(Path(asr.__file__).parents[1])])
    done = cli("run", "tiny.yaml", "--set", "frontend=[mfcc, smooth]", env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    assert "smooth" in Path("runs/tiny/config.yaml").read_text()


def test_a_plug_ins_mistake_is_shown_with_its_line(tmp_path):
    (tmp_path / "bad.py").write_text("import math\nmath.nothing\n")
    with pytest.raises(asr.AsrError, match=r"bad\.py:2: the plug-in failed: AttributeError"):
        load_plugin(tmp_path / "bad.py")


def test_the_modules_beside_a_plug_in_key_it(tmp_path):
    def key(folder, value):
        (tmp_path / folder / "aids").mkdir(parents=True)
        (tmp_path / folder / "main.py").write_text("import math, aids\n")
        (tmp_path / folder / "aids/__init__.py").write_text("from . import deep\n")
        (tmp_path / folder / "aids/deep.py").write_text(f"VALUE = {value}\n")
        return source_digest(import_plugin(tmp_path / folder / "main.py").__name__)

    assert key("a", 1) == key("b", 1) != key("c", 2)


def test_a_digest_follows_the_code_that_is_loaded(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text("VALUE = 1\n")
    module = importlib.import_module("edited")
    before = source_digest("edited")
    (tmp_path / "edited.py").write_text("VALUE = 22\n")
    assert source_digest("edited") == before
    importlib.reload(module)
    assert source_digest("edited") != before
    monkeypatch.setitem(sys.modules, "notebook", type(sys)("notebook"))
    assert source_digest("notebook") != source_digest("notebook")


def test_an_adapters_private_arrays_stay_out_of_the_model(project):
    Path("secret.py").write_text(
        "import numpy\nfrom asr.system.stage import AdaptStage\nclass Secret(AdaptStage):\n"
        "    name = 'secret'\n    def adapt(self, system, evidence, params): return system\n"
        "    def fit(self, system, data): return {'kept': numpy.ones(1), '_names': numpy.ones(1)}\n"
    )
    result = asr.run("tiny.yaml", None, ["plugins=[secret.py]", "adapt=[secret]"], jobs=1)
    assert list(result.system.adapters[0].params) == ["kept"]


def test_an_edited_helper_module_is_loaded_again(project):
    Path("scale.py").write_text(
        "import asr\nfrom scale_helper import GAIN\n"
        "class Scale(asr.FrameStage):\n    name = 'scale'\n"
        "    def apply(self, frames, info, params): return frames * GAIN\n"
    )

    def spread(gain):
        Path("scale_helper.py").write_text(f"GAIN = {gain}\n")
        run = asr.run("tiny.yaml", None, ["plugins=[scale.py]", "frontend=[mfcc, cmn, scale]"], jobs=1)
        return run.system.model.gmm.variances.mean() ** 0.5

    assert spread(3) / spread(1) == pytest.approx(3, rel=0.1)


def test_a_users_file_with_the_name_of_our_package_does_no_harm(cli, tmp_path):
    (tmp_path / "compensation.py").write_text("PAY = 1\n")
    assert "spectral_subtraction" in cli("stages", cwd=tmp_path).stdout
    script = "import asr\ntry: asr.load_config('demo')\nexcept asr.AsrError as error: print(error)"
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert "compensation.py: " in done.stdout and "another name" in done.stdout
