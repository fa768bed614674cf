# The 121-label synthetic experiment of Dekel, Keshet & Singer (2004). `asr classify` reads no corpus for it.
extends: demo
classify:
  synthetic: {branches: 3, depth: 4, deviation: 0.16, train: 100, test: 50}
  seeds: 5
