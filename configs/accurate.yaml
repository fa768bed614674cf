# The most accurate recipe, on a pretrained encoder. It names no corpus: write `extends: accurate`.
# It needs `pip install 'gmm-asr[pretrained]'`, and downloads the encoder when it first runs.
frontend: [mfcc, {pretrained: {model: openai/whisper-base, layer: 4}}, cmn, deltas]
train:
  - monophone
  - topology
  - triphone: {iterations: 10, alignments: 1}
  - lda: {context: 2, dim: 50, alignments: 1}
  - mllt
  - sat
  - pronunciations
adapt: [fmllr]
decode: {mbr: true}
