# What each ingredient of the default recipe contributes. Each row adds to the one above it, and the last two are
# tried in place of tandem features. The weights suit speechocean762, and were chosen on the same held-out speakers.
extends: demo
decode: {lm_weight: 36, word_penalty: -1}
ablate:
  baseline: lda_mllt_sat
  variants:
    lda_mllt_sat:
      train: [monophone, &triphone {triphone: {iterations: 10, alignments: 1}}, lda, mllt, sat]
    topology:
      train: [monophone, topology, *triphone, lda, mllt, sat]
    vtln:
      train: [monophone, topology, vtln, *triphone, lda, mllt, sat]
    pronunciations:
      train: [monophone, topology, vtln, *triphone, lda, mllt, sat, pronunciations]
    tandem:
      adapt: [vtln, tandem, fmllr]
      decode: {lm_weight: 70, word_penalty: -1.5, mbr: false}
    second_adaptation_and_mbr:
      decode: {lm_weight: 70, word_penalty: -1.5}
    mmi:
      train: [monophone, topology, vtln, *triphone, lda, mllt, sat, pronunciations, mmi]
    speed:
      corpus: {train: {augment: [speed]}}
      train: [monophone, topology, vtln, *triphone, lda, mllt, sat, pronunciations]
