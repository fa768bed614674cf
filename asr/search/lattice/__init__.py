"""Word lattices: N-best lists, confidences, minimum-Bayes-risk decoding, rescoring and HTK files."""
