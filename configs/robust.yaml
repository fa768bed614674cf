# The recipe for noise, from clean training speech alone. It names no corpus: write `extends: robust`.
# It is the default recipe on noisy copies, with noise removed from the features.
corpus:
  train:
    augment: [{noise: {source: varied, snr_db: [20, 15, 10, 5, 0], per_speaker: 3}}]
frontend: [mfcc, {vts: {codewords: 64, iterations: 1}}, cmn, deltas]
train:
  - monophone
  - topology
  - vtln: {max_frames: 500}
  - triphone: {iterations: 6, alignments: 0}
  - lda: {iterations: 8}
  - mllt: {iterations: 4}
  - sat: {silence_weight: 0.1}      # pauses show the noise
  - pronunciations
  - tandem: {adapted: true, context: 3, variance_smoothing: 40}
  - mllt: {updates: 2, iterations: 4, alignments: 0, variance_smoothing: 40}
adapt:
  - vtln
  - tandem: {silence_weight: 0.1}
  - noise_level
  - tandem: {silence_weight: 0.1}
  - fmllr: {silence_weight: 0.1}
decode: {lattice_passes: 1, mbr: true}
