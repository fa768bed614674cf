# The most accurate recipe, on a pretrained encoder. It names no corpus: write `extends: accurate`.
# It needs `pip install 'gmm-asr[pretrained]'`, and downloads the encoder when it first runs.
frontend: [mfcc, pitch, {pretrained: {model: openai/whisper-base, layer: [3, 6]}}, cmn, deltas]
train:
  - monophone
  - topology
  - triphone: {iterations: 8, alignments: 1}
  # This projection is wide so that the network has much to read. Only 20 of its dimensions stay.
  - lda: {context: 1, dim: 120, wide_dim: 140, iterations: 4, alignments: 1, variance_smoothing: 40}
  - tandem: {keep: 20, dim: 35, stride: 4, units: 255, iterations: 3, alignments: 1, variance_smoothing: 40}
  - mllt: {iterations: 4, variance_smoothing: 40}
  - sat: {iterations: 10, alignments: 1}
  - pronunciations
adapt: [fmllr]
decode: {mbr: true}
