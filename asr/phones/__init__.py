"""The hierarchical phone classifier, and tandem features."""

STAGES = {
    "train.tandem": "asr.phones.tandem:Tandem",
    "adapt.tandem": "asr.phones.tandem_adapter:TandemFmllr",
    "frontend.tandem_features": "asr.phones.network:TandemFeatures",
}
