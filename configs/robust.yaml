# The recipe for noise, from clean training speech alone. It names no corpus: write `extends: robust`.
corpus:
  train:
    augment: [{noise: {source: varied, snr_db: [20, 15, 10, 5, 0], per_speaker: 4}}]
frontend: [mfcc, cmn, deltas]
train:
  - monophone
  - topology                        # keeps brief, spurious words out
  - triphone: {iterations: 6, alignments: 0}
  - lda: {context: 7, iterations: 8}
  - mllt: {iterations: 4}
  - sat: {silence_weight: 0.3, variance_smoothing: 40}      # pauses show the noise
adapt:
  - fmllr: {silence_weight: 0.3}
  - fmllr: {silence_weight: 0.3}
  - fmllr: {silence_weight: 0.3}
