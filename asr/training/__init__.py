"""Steps that turn one system into a better one."""

STAGES = {
    "train.monophone": "asr.training.flat_start:Monophone",
    "train.whole_word": "asr.training.flat_start:WholeWord",
    "train.triphone": "asr.training.triphone:Triphone",
    "train.topology": "asr.training.topology:Topology",
    "train.vtln": "asr.training.vtln:Vtln",
    "train.sat": "asr.training.sat:Sat",
    "train.mmi": "asr.training.mmi:Mmi",
    "train.pronunciations": "asr.training.pronunciations:Pronunciations",
}
