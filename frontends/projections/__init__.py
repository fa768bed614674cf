"""Discriminant projections."""

STAGES: dict[str, str] = {
    "train.pca": "frontends.projections.pca:Pca",
    "train.lda": "frontends.projections.lda:Lda",
    "train.wlda": "frontends.projections.pairwise:Wlda",
    "train.apac": "frontends.projections.pairwise:Apac",
    "train.confusion_lda": "frontends.projections.confusion_weighted:ConfusionLda",
    "train.de_lda": "frontends.projections.confusion_weighted:DeLda",
    "train.chernoff": "frontends.projections.chernoff:Chernoff",
    "train.campbell": "frontends.projections.campbell:Campbell",
    "train.hda": "frontends.projections.hda:Hda",
    "train.power_lda": "frontends.projections.hda:PowerLda",
    "train.hlda": "frontends.projections.hlda:Hlda",
    "train.mllt": "frontends.projections.mllt:Mllt",
}
