"""Front-end stages: cepstra, normalisation and context."""

STAGES: dict[str, str] = {
    "frontend.mfcc": "frontends.cepstra:Mfcc",
    "frontend.fbank": "frontends.cepstra:Fbank",
    "frontend.plp": "frontends.plp:Plp",
    "frontend.gammatone": "frontends.gammatone:Gammatone",
    "frontend.pncc": "frontends.pncc:Pncc",
    "frontend.pitch": "frontends.pitch:Pitch",
    "frontend.librosa": "frontends.librosa_features:Librosa",
    "frontend.precomputed": "frontends.precomputed:Precomputed",
    "frontend.pretrained": "frontends.pretrained.stage:Pretrained",
    "frontend.deltas": "frontends.deltas:Deltas",
    "frontend.stack": "frontends.stack:Stack",
    "frontend.rasta": "frontends.rasta:Rasta",
    "frontend.cmn": "frontends.normalise:Cmn",
    "frontend.cmvn": "frontends.normalise:Cmvn",
    "frontend.heq": "frontends.normalise:Heq",
}
