# Every method of noise compensation, on built-in noise. Babble is never heard in training. On real speech:
#   asr ablate ablate_compensation --set extends=an4
extends: demo
corpus:
  train:
    augment: [{noise: {source: [pink, modulated]}}]
    copies: frontend      # the model hears clean speech alone, unless a variant says otherwise
  test:
    test:
      augment: [{noise: {source: [pink, babble], snr_db: [15, 10, 5]}}]
frontend: [mfcc, cmn, deltas]
train: [monophone, topology, triphone, lda, mllt]
decode: {lm_weight: 11, word_penalty: 0, max_active: 1000}     # fixed, since clean speech would tune them too high
ablate:
  baseline: clean
  variants:
    clean: {}
    # vts_model and jud need plain cepstra, so they start from this.
    no_cmn: {frontend: [mfcc, deltas], train: [monophone, topology, triphone]}
    spectral_subtraction: {frontend: [spectral_subtraction, mfcc, cmn, deltas]}
    cdcn: {frontend: [mfcc, cdcn, cmn, deltas]}
    vts_features: {frontend: [mfcc, vts, cmn, deltas]}
    sdcn: {frontend: [mfcc, sdcn, cmn, deltas]}
    fcdcn: {frontend: [mfcc, fcdcn, cmn, deltas]}
    splice: {frontend: [mfcc, splice, cmn, deltas]}
    splice_hard: {frontend: [mfcc, {splice: {hard: true}}, cmn, deltas]}
    pof: {frontend: [mfcc, pof, cmn, deltas]}
    matching_features: {adapt: [stochastic_matching]}
    matching_model: {adapt: [{stochastic_matching: {form: model}}]}
    vts_model: {frontend: [mfcc, deltas], train: [monophone, topology, triphone], adapt: [vts]}
    jud: {frontend: [mfcc, deltas], train: [monophone, topology, triphone], adapt: [jud]}
    multi_condition: {corpus: {train: {copies: all}}}
    noise_level: {corpus: {train: {copies: all}}, adapt: [noise_level]}
    ml_svm: {corpus: {train: {copies: all}}, train: [monophone, topology, triphone, lda, mllt, ml_svm]}
    ml_svm_unsupervised: {corpus: {train: {copies: all}}, train: [monophone, topology, triphone, lda, mllt, ml_svm], adapt: [ml_svm]}
    mmi_splice: {corpus: {train: {copies: all}}, train: [monophone, topology, triphone, lda, mllt, mmi_splice]}
    mce_svm: {corpus: {train: {copies: all}}, train: [monophone, topology, triphone, lda, mllt, ml_svm, mce_svm]}
