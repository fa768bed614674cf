"""Speaker adaptation."""

STAGES = {
    "adapt.fmllr": "asr.adaptation.fmllr:Fmllr",
    "adapt.lu_fmllr": "asr.adaptation.lu:LuFmllr",
    "adapt.map": "asr.adaptation.map:Map",
    "adapt.mllr": "asr.adaptation.mllr:Mllr",
    "adapt.maplr": "asr.adaptation.mllr:Maplr",
    "adapt.vtln": "asr.adaptation.vtln:Vtln",
}
