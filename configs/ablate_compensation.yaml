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
train: [monophone, triphone]
decode: {lm_weight: 11, word_penalty: 0, max_active: 1000}     # fixed, since clean speech would tune them too high
ablate:
  baseline: clean
  variants:
    clean: {}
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
    vts_model: {frontend: [mfcc, deltas], adapt: [vts]}
    jud: {frontend: [mfcc, deltas], adapt: [jud]}
    multi_condition: {corpus: {train: {copies: all}}}
    ml_svm: {corpus: {train: {copies: all}}, train: [monophone, triphone, ml_svm]}
    ml_svm_unsupervised: {corpus: {train: {copies: all}}, train: [monophone, triphone, ml_svm], adapt: [ml_svm]}
    mmi_splice: {corpus: {train: {copies: all}}, train: [monophone, triphone, mmi_splice]}
    mce_svm: {corpus: {train: {copies: all}}, train: [monophone, triphone, ml_svm, mce_svm]}
