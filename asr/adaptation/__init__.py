"""Speaker adaptation."""

STAGES = {
    "adapt.fmllr": "asr.adaptation.fmllr:Fmllr",
}
