"""A GMM/HMM speech recogniser."""
