"""A GMM/HMM speech recogniser.

The names below are imported on first use, so that light commands stay light.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asr.align_api import align as align
    from asr.api import ablate as ablate
    from asr.api import check as check
    from asr.api import classify as classify
    from asr.api import run as run
    from asr.config.schema import load_config as load_config
    from asr.errors import AsrError as AsrError
    from asr.inference.model import Model as Model
    from asr.inference.model import load as load
    from asr.inference.pronouncing import g2p as g2p
    from asr.report.figures import figures as figures
    from asr.report.paper import table as table
    from asr.scoring.boundary_files import score_boundaries as score_boundaries
    from asr.scoring.significance import compare as compare
    from asr.scoring.wer import score as score
    from asr.system.stage import FrameStage as FrameStage

_HOMES = {
    "AsrError": "errors",
    "FrameStage": "system.stage",
    "Model": "inference.model",
    "ablate": "api",
    "align": "align_api",
    "check": "api",
    "classify": "api",
    "compare": "scoring.significance",
    "figures": "report.figures",
    "g2p": "inference.pronouncing",
    "load": "inference.model",
    "load_config": "config.schema",
    "run": "api",
    "score": "scoring.wer",
    "score_boundaries": "scoring.boundary_files",
    "table": "report.paper",
}
__all__ = list(_HOMES)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'asr' has no attribute '{name}'")
    return getattr(import_module(f"asr.{_HOMES[name]}"), name)
