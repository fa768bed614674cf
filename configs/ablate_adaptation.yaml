# WER against seconds of adaptation speech, for each method. Half of each test speaker's utterances are set
# aside to enrol from, and every variant is scored on the other half. On real speech:
#   asr ablate ablate_adaptation --set extends=tasks/speechocean762/task.yaml
# Add --set speakers.supervised=true to enrol with transcripts.
extends: demo
train: [monophone, triphone, lda, mllt]
ablate:
  baseline: unadapted
  variants:
    unadapted: {}
    map: {adapt: [map]}
    mllr: {adapt: [mllr]}
    maplr: {adapt: [maplr]}
    fmllr: {adapt: [fmllr]}
    lu_fmllr: {adapt: [lu_fmllr]}
    vtln: {adapt: [vtln]}
    eigenvoice: {adapt: [eigenvoice]}
    eigen_mllr: {adapt: [eigen_mllr]}
    piecewise_eigenvoice: {adapt: [piecewise_eigenvoice]}
  grid:
    speakers.enrol_seconds: [2, 5, 10, 30, all]
