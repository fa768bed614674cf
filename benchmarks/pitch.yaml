# What pitch adds: asr ablate benchmarks/pitch.yaml --set extends=tasks/mboshi/task.yaml
extends: demo
ablate:
  baseline: mfcc
  variants:
    mfcc: {frontend: [mfcc, cmn, deltas]}
    pitch: {frontend: [mfcc, pitch, cmn, deltas]}
