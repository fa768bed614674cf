# Which layers of a pretrained encoder make the best features? It needs `pip install 'gmm-asr[pretrained]'`.
# On your own corpus:  asr ablate ablate_layers --set extends=my.yaml
extends: demo
frontend: [mfcc, {pretrained: {model: openai/whisper-base, layer: 4}}, cmn, deltas]
train: [monophone, triphone, {lda: {context: 2, dim: 50, alignments: 1}}, mllt]
ablate:
  baseline: mfcc alone
  variants:
    mfcc alone: {frontend: [mfcc, cmn, deltas]}
    layer 1: {frontend.pretrained.layer: 1}
    layer 2: {frontend.pretrained.layer: 2}
    layer 3: {frontend.pretrained.layer: 3}
    layer 4: {}
    layer 5: {frontend.pretrained.layer: 5}
    layer 6: {frontend.pretrained.layer: 6}
    layers 3 and 5: {frontend.pretrained.layer: [3, 5]}
    mean of 3 to 5: {frontend.pretrained.layer: [3, 4, 5], frontend.pretrained.mix: mean}
