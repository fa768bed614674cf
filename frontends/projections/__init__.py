"""Discriminant projections."""

STAGES: dict[str, str] = {
    "train.lda": "frontends.projections.lda:Lda",
    "train.mllt": "frontends.projections.mllt:Mllt",
}
