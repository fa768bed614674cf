# The recipe for noise, from clean training speech alone. It names no corpus: write `extends: robust`.
# It is the default recipe on noisy copies, with noise removed from the features and a wider view of time.
corpus:
  train:
    augment: [{noise: {source: varied, snr_db: [20, 15, 10, 5, 0], per_speaker: 4}}]
frontend: [mfcc, {vts: {codewords: 64, iterations: 1}}, cmn, deltas]
train:
  - monophone
  - topology
  - vtln: {max_frames: 500}
  - triphone: {iterations: 6, alignments: 0}
  - lda: {context: 7, iterations: 8}
  - mllt: {iterations: 4}
  - sat: {silence_weight: 0.3}      # pauses show the noise
  - pronunciations
  - tandem: {adapted: true, context: 3, variance_smoothing: 40}
  - mllt: {updates: 2, iterations: 4, alignments: 0, variance_smoothing: 40}
adapt:
  - vtln
  - tandem: {silence_weight: 0.3}
  - noise_level
  - tandem: {silence_weight: 0.3}
  - fmllr: {silence_weight: 0.3}
decode: {lattice_passes: 1, mbr: true}
