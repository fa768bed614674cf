import numpy as np
import pytest

from asr.acoustic.gmm import Gmm
from asr.system.dataset import Dataset
from asr.system.frames import Batch, FrameInfo
from frontends.cepstra import cosine_basis


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(scope="session")
def info():
    """Six cepstra of eight bands."""
    return FrameInfo("cepstra", 6, 6, 16000, 160, cosine_basis(6, 8, 0.0), True)


@pytest.fixture(scope="session")
def codebook(info):
    """Clean speech: a quiet codeword, then seven loud ones."""
    bands = np.random.default_rng(1).normal(12, 2, (8, 8))
    bands[0] = 4
    weights = np.r_[0.3, np.full(7, 0.1)]
    return Gmm(np.array([0, 8]), weights, bands @ info.dct.T, np.full((8, 6), 0.1), 1000 * weights)


@pytest.fixture
def draw(rng):
    """Frames from a Gmm's Gaussians, and which each came from."""

    def frames(gmm, count):
        which = rng.choice(len(gmm.weights), count, p=gmm.weights / gmm.weights.sum())
        return rng.normal(gmm.means[which], np.sqrt(gmm.variances[which])).astype(np.float32), which

    return frames


class Planted(Dataset):
    """A dataset whose frames are given, whatever the front-end."""

    def features(self, frontend, speakers=None):
        return [self.frames]

    def clean(self):
        return self.twin

    originals = clean


@pytest.fixture
def fit_pairs(info, context):
    """Fits a stereo stage to lists of noisy and clean utterances, and gives its params and its output."""
    from asr.corpus.utterance import AudioSource, Utterance
    from asr.system.dataset import Shard
    from asr.system.speech import Speaker

    class Upstream:
        def first(self, steps):
            return self

    def fit(stage, noisy, clean):
        speaker = Speaker("s", tuple(Utterance("u", AudioSource(), seconds=len(y) / 100) for y in noisy))
        data, twin = (Planted((Shard((speaker,)),), context) for _ in range(2))
        vars(data).update(frames=Batch.of(noisy), twin=twin)
        vars(twin).update(frames=Batch.of(clean))
        Upstream.info = info
        params = stage.fit(data, Upstream())
        return params, stage.apply_speaker(data.frames, info, params).frames

    return fit
