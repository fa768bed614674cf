# The recipe with which `asr align` trains when it is given no model. It is chosen for boundaries.
frontend: [mfcc, cmn, deltas]
train:
  - monophone
  - triphone: {iterations: 10, alignments: 1}
  - sat
