# The recipe that a config gets when it gives no `train`. Every stage sizes itself to the data.
frontend: [mfcc, cmn, deltas]
train:
  - monophone
  - topology
  - vtln
  - triphone: {iterations: 10, alignments: 1}
  - lda
  - mllt
  - sat
  - pronunciations
  - tandem: {adapted: true, variance_smoothing: 40}
  - mllt: {updates: 2, iterations: 4, alignments: 0, variance_smoothing: 40}
adapt: [vtln, tandem, tandem, fmllr]
decode: {lattice_passes: 1, mbr: true}
