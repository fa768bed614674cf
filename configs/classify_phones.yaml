# For `asr classify`: five stacked frames of MFCCs and deltas, labelled by a triphone model's alignment.
extends: demo
frontend: [mfcc, cmn, deltas]
train: [monophone, triphone]
classify: {context: 2, kernel: linear}
