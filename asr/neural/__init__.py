"""The multilayer perceptron (MLP) and tandem features."""

STAGES = {
    "train.tandem": "asr.neural.tandem:Tandem",
    "adapt.tandem": "asr.neural.tandem_adapter:TandemFmllr",
    "frontend.tandem_features": "asr.neural.network:TandemFeatures",
}
