# The recipe that a config gets when it gives no `train`.
frontend: [mfcc, cmn, deltas]
train: [monophone, triphone]
