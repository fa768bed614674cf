# Every projection against LDA+MLLT. After `triphone`, each variant grows new trees once, and has 16 more
# EM iterations and 3 more alignments. On real speech, cross-validated:
#   asr ablate ablate_projections --set extends=an4 --set cross_validate=3
extends: demo
frontend: [mfcc, cmn, deltas]
train: [monophone, triphone, lda, mllt]
ablate:
  baseline: lda+mllt
  variants:
    lda+mllt: {}
    deltas: {train: [monophone, triphone, {triphone: {iterations: 16, alignments: 2}}]}
    hlda+mllt: {train: [monophone, triphone, hlda, mllt]}
    de_lda+mllt: {train: [monophone, triphone, de_lda, mllt]}
    confusion_lda+mllt: {train: [monophone, triphone, confusion_lda, mllt]}
    power_lda+mllt: {train: [monophone, triphone, power_lda, mllt]}
    apac+mllt: {train: [monophone, triphone, apac, mllt]}
    wlda+mllt: {train: [monophone, triphone, wlda, mllt]}
    hda+mllt: {train: [monophone, triphone, hda, mllt]}
    chernoff+mllt: {train: [monophone, triphone, chernoff, mllt]}
    campbell+mllt: {train: [monophone, triphone, campbell, mllt]}
    pca+mllt: {train: [monophone, triphone, pca, mllt]}
    lda: {train: [monophone, triphone, {lda: {iterations: 16, alignments: 2}}]}
    full_hlda+mllt: {train: [monophone, triphone, {hlda: {covariance: full}}, mllt]}
    orthogonal_lda+mllt: {train: [monophone, triphone, {lda: {orthogonal: true}}, mllt]}
