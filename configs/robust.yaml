# The recipe for noise, from clean training speech alone. It names no corpus: write `extends: robust`.
corpus:
  train:
    augment: [{noise: {source: varied, snr_db: [20, 15, 10, 5, 0], per_speaker: 4}}]
frontend: [mfcc, cmn, deltas]
train:
  - monophone
  - triphone
  - lda: {context: 7}
  - mllt
  - sat: {silence_weight: 0.3}      # pauses show the noise
adapt:
  - fmllr: {silence_weight: 0.3}
  - fmllr: {silence_weight: 0.3}
  - fmllr: {silence_weight: 0.3}
