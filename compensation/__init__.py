"""Noise simulation and compensation."""

STAGES: dict[str, str] = {
    "augment.speed": "compensation.augment.speed:Speed",
    "augment.noise": "compensation.augment.noise:Noise",
    "augment.channel": "compensation.augment.filters:Channel",
    "augment.reverb": "compensation.augment.filters:Reverb",
    "frontend.spectral_subtraction": "compensation.subtraction:SpectralSubtraction",
    "frontend.splice": "compensation.splice:Splice",
    "frontend.sdcn": "compensation.sdcn:Sdcn",
    "frontend.fcdcn": "compensation.sdcn:Fcdcn",
    "frontend.pof": "compensation.pof:Pof",
    "frontend.cdcn": "compensation.blind:Cdcn",
    "frontend.vts": "compensation.blind:FeatureVts",
    "adapt.vts": "compensation.model_space:ModelVts",
    "adapt.jud": "compensation.model_space:Jud",
    "adapt.noise_level": "compensation.noise_level:NoiseLevel",
    "adapt.stochastic_matching": "compensation.matching:StochasticMatching",
    "frontend.vector_mapping": "compensation.mapping:VectorMapping",
    "train.ml_svm": "compensation.ml_svm:MlSvm",
    "train.mmi_splice": "compensation.mmi_splice:MmiSplice",
    "train.mce_svm": "compensation.mce_svm:MceSvm",
    "adapt.ml_svm": "compensation.ml_svm:UnsupervisedSvm",
}
