"""The multilayer perceptron (MLP) and tandem features."""
