# MFCC against the other features, and the normalisations. On real speech, cross-validated:
#   asr ablate ablate_frontends --set extends=an4 --set cross_validate=5
# Pretrained encoders need an extra, so they have a config of their own: ablate_layers.
extends: demo
frontend: [mfcc, cmn, deltas]
train: [monophone, triphone]
ablate:
  baseline: mfcc+cmn
  variants:
    mfcc+cmn: {}
    mfcc: {frontend: [mfcc, deltas]}
    mfcc+cmvn: {frontend: [mfcc, cmvn, deltas]}
    mfcc+heq: {frontend: [mfcc, heq, deltas]}
    plp+cmn: {frontend: [plp, cmn, deltas]}
    plp+cmvn: {frontend: [plp, cmvn, deltas]}
    mfcc+rasta: {frontend: [mfcc, rasta, deltas]}
    mfcc+pitch+cmn: {frontend: [mfcc, pitch, cmn, deltas]}
    gammatone+cmn: {frontend: [gammatone, cmn, deltas]}
    pncc+cmn: {frontend: [pncc, cmn, deltas]}
