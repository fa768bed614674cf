# The recipe with which `asr align` trains when it is given no model. It is chosen for boundaries.
frontend: [mfcc, cmn, deltas]
train:
  # One Gaussian a state at first: a mixture can learn a neighbour's sound, and so keep a misplaced edge.
  - monophone: {gaussians: 1}
  - topology: {gaussians: 1, alignments: 7}
  - vtln
  # Soft alignments let the edges go on moving while the mixtures grow.
  - sat: {method: baum_welch, acoustic_scale: 0.125, iterations: 12}
  - pronunciations
  # Tandem features help in noise.
  - tandem: {adapted: true, variance_smoothing: 40}
  - mllt: {updates: 2, iterations: 4, alignments: 0, variance_smoothing: 40}
adapt: [vtln, tandem, tandem, fmllr]
