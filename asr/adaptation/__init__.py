"""Speaker adaptation."""

STAGES = {
    "adapt.fmllr": "asr.adaptation.fmllr:Fmllr",
    "adapt.lu_fmllr": "asr.adaptation.lu:LuFmllr",
    "adapt.map": "asr.adaptation.map:Map",
    "adapt.mllr": "asr.adaptation.mllr:Mllr",
    "adapt.maplr": "asr.adaptation.mllr:Maplr",
    "adapt.vtln": "asr.adaptation.vtln:Vtln",
    "adapt.eigenvoice": "asr.adaptation.eigenvoice:Eigenvoice",
    "adapt.eigen_mllr": "asr.adaptation.eigen_mllr:EigenMllr",
    "adapt.piecewise_eigenvoice": "asr.adaptation.eigen_mllr:PiecewiseEigenvoice",
}
