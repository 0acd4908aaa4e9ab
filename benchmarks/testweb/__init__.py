"""Labelled corpora served as a closed web on loopback, with peers and baselines."""
